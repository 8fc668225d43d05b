// What Import.cpp does to each function as it copies it, in this order and
// after lowerExceptionEdges(). None of these copies anything: they only name
// what Import.cpp is to copy next.

#ifndef FERRY_IMPORT_REWRITES_H
#define FERRY_IMPORT_REWRITES_H

#include "support/Kernel.h"

namespace ferry {

/// Removes what only means something on the host: attributes,
/// instrumentation and debug records.
void stripHostResidue(llvm::Function &F);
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

/// Turns `dynamic_cast`, `typeid` and the reading of a type's name into calls.
void recogniseDynamicTypes(llvm::Function &F);
/// Takes the object, and the type_info of its static type and of the target.
inline constexpr llvm::StringLiteral DynamicCastName = "ferry.dynamic_cast";
/// From a vtable pointer to a type_info, and from that to its name.
inline constexpr llvm::StringLiteral TypeOfName = "ferry.type_of";
inline constexpr llvm::StringLiteral TypeNameName = "ferry.type_name";

/// Turns failed assertions and the like into failures, and `throw` too unless
/// the kernel catches.
void recogniseFailures(Kernel &K, llvm::Function &F);
/// Marks the failure that stands for the end of a shared_ptr's object; see
/// chooseRewrites(). If that end is compiled, its virtual calls have the
/// second.
inline constexpr llvm::StringLiteral LastOwnerName = "ferry.last_owner";
inline constexpr llvm::StringLiteral OwnerCountsMetadata = "ferry.counts";

/// Turns the host's vector instructions into operations on each lane.
void expandHostVectors(llvm::Function &F);
/// The part of that for AArch64.
void expandNeonVectors(llvm::Function &F);

/// Turns calls into the C library into intrinsics, built-in functions or calls
/// of the support library.
void replaceLibraryCalls(Kernel &K, llvm::Function &F);
/// It leaves this for `printf`.
inline constexpr llvm::StringLiteral PrintName = "ferry.printf";

} // namespace ferry

#endif
