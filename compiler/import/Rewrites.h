// What Import.cpp does to each function as it copies it, in this order. None of
// these copies anything: they only name what Import.cpp is to copy next.

#ifndef FERRY_IMPORT_REWRITES_H
#define FERRY_IMPORT_REWRITES_H

#include "support/Kernel.h"

namespace ferry {

/// Removes what only means something on the host: attributes, exception edges,
/// instrumentation and debug records.
void stripHostResidue(Kernel &K, llvm::Function &F);
/// Whether Call only instruments the host's code, or advises its optimiser.
bool isInstrumentation(const llvm::CallBase &Call);

/// Folds the primitives that are constant in a form, on_device() among them,
/// and drops the code that they rule out, so that its callees are never copied.
void applyForm(Kernel &K, llvm::Function &F);

/// Marks the virtual calls, and turns each call through a pointer to a member
/// function into a choice between a virtual call and a plain indirect one.
void recogniseMemberCalls(llvm::Function &F);
/// It leaves this on each load of a function from a vtable.
inline constexpr llvm::StringLiteral VirtualSlotMetadata = "ferry.virtual";
/// And this on both calls of such a choice, of which one may have no target.
inline constexpr llvm::StringLiteral MemberCallMetadata = "ferry.member";

/// Turns each conversion to or from a virtual base into a call, which takes the
/// object and the place of the offset in its vtable.
void recogniseVirtualBases(llvm::Function &F);
inline constexpr llvm::StringLiteral VirtualBaseName = "ferry.virtual_base";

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
