// The passes that exist only because a driver has a bug. The head of each one's
// file names the driver, its versions, the bug and the cure.

#ifndef FERRY_WORKAROUNDS_WORKAROUNDS_H
#define FERRY_WORKAROUNDS_WORKAROUNDS_H

#include "support/Kernel.h"

namespace ferry {

/// Notes whether any barrier is conditional, or in a form for the drivers that
/// get those wrong, does meetAtOneBarrier().
void regulariseBarriers(Kernel &K);

/// Lets the runtime keep a driver from vectorising loops that it gets wrong.
void guardLoops(Kernel &K, llvm::Function &F);

/// Keeps a driver from seeing that a shift spreads the sign of a negation.
void hideNegations(Kernel &K, llvm::Function &F);

/// Leaves no division by a constant zero of floating point.
void multiplyByInfinity(Kernel &K, llvm::Function &F);

/// Lets the runtime keep a driver from seeing that all items follow the same
/// stored pointer.
void spreadAddresses(Kernel &K, llvm::Function &F);

/// Lets the runtime correct the size that a driver gives a partial sub-group.
void countLastSubGroup(Kernel &K, llvm::Function &F);

/// Moves each question about the item's sub-group to the function's start.
void askForLanesFirst(Kernel &K, llvm::Function &F);

/// Keeps LLVM from turning work on a float's bits into floating point.
void keepFloatBits(Kernel &K, llvm::Function &F);

/// Keeps a driver from adding barriers to a kernel for groups of one item.
void hideUniformity(Kernel &K);

/// Replaces null and undefined private pointers by the address of a variable.
void avoidNullPrivatePointers(Kernel &K, llvm::Function &F);

/// Names the local variables after the kernel.
void nameLocalVariables(Kernel &K);

//===- For the emitters ---------------------------------------------------===//

/// Whether the kernel is to have a `vec_type_hint`.
bool keepsItemsApart(const Kernel &K);

/// Leaves no integer cast of an integer cast.
void mergeIntegerCasts(llvm::Function &F);

/// Defines FERRY_AXIS(n), the driver's name for an axis, and FERRY_ALONE, which
/// is true if the program is built for groups of one item.
llvm::StringRef axisMacros();
/// The statement that does hideUniformity() for such a build.
llvm::StringRef hideUniformityInOpenCLC();

/// Defines FERRY_ZERO, which the addresses of some variables need added.
llvm::StringRef addressMacros();
llvm::SmallPtrSet<const llvm::Value *, 4> findAddressesToHide(Kernel &K);
/// Does the same for the SPIR-V, in a kernel that has barriers.
void hideLocalAddresses(Kernel &K);

/// OpenCL C to put after the address of a variable in local memory.
llvm::StringRef offsetOfLocalVariables(const Kernel &K);

/// Whether an argument of a kept function is to be inside FERRY_HIDDEN().
bool mustHideFromCall(const llvm::CallInst &Call, const llvm::Value &Argument);
/// Defines that macro.
llvm::StringRef hiddenFromCallMacro();

} // namespace ferry

#endif
