// What Import.cpp does to each function as it copies it, in this order. None of
// these copies anything: they only name what Import.cpp is to copy next.

#ifndef FERRY_IMPORT_REWRITES_H
#define FERRY_IMPORT_REWRITES_H

#include "support/Kernel.h"

namespace ferry {

/// Removes what only means something on the host: attributes, exception edges,
/// instrumentation and debug records. Folds on_device().
void stripHostResidue(Kernel &K, llvm::Function &F);
/// It leaves this on each load of a function from a vtable.
inline constexpr llvm::StringLiteral VirtualSlotMetadata = "ferry.virtual";

/// Turns `throw`, failed assertions and the like into failures.
void recogniseFailures(Kernel &K, llvm::Function &F);

/// Turns the host's vector instructions into operations on each lane.
void expandHostVectors(llvm::Function &F);

/// Turns calls into the C library into intrinsics, built-in functions or calls
/// of the support library.
void replaceLibraryCalls(Kernel &K, llvm::Function &F);
/// It leaves this for `printf`.
inline constexpr llvm::StringLiteral PrintName = "ferry.printf";

} // namespace ferry

#endif
