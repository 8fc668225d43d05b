// The host memory that a kernel reaches, and the pointers into it.

#ifndef FERRY_CAPTURE_CAPTURE_H
#define FERRY_CAPTURE_CAPTURE_H

#include "support/Kernel.h"

namespace ferry {

/// Fills K.Uses. It must run before the optimiser.
void noteSourceUses(Kernel &K);

/// Gives each offset from a constant address a base that says where it leads.
void restorePointers(Kernel &K, llvm::Function &F);

/// Finds all host memory that the kernel reaches, and fills K.Form.captures.
///
/// Starting from the closure and from global variables, a pointer loaded at a
/// constant offset becomes a capture of its own, and any other value loaded at
/// a constant offset becomes a parameter unless the kernel may write it. What
/// is still accessed after that must be present on the device.
void planCaptures(Kernel &K);

/// The index in Source.Layouts that tells the runtime where Type has pointers,
/// or `none` if it has none.
int32_t layoutIndex(KernelSource &Source, TypeId Type);
/// The same, for only those of Type's fields that have some of the Wanted
/// bytes.
int32_t partialLayoutIndex(KernelSource &Source, TypeId Type,
                           llvm::ArrayRef<rt::byte_span> Wanted);

/// Moves the variables that stored pointers may lead to into one item variable,
/// and returns its type.
llvm::Type *gatherFrame(Kernel &K);
inline constexpr llvm::StringLiteral FrameVariable = "frame";

/// Gives each access an address space. In memory and as an integer, a pointer
/// is its host address, or a tag and an offset if the host has no such memory.
void resolvePointers(Kernel &K);

} // namespace ferry

#endif
