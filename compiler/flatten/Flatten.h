// From many functions to one or a few, with direct calls, no recursion and no
// way out but a return.

#ifndef FERRY_FLATTEN_FLATTEN_H
#define FERRY_FLATTEN_FLATTEN_H

#include "support/Kernel.h"

namespace ferry {

/// Inlines every call but those of kept functions; see KeptFunctions.h.
/// Variables of a group's serial code are pinned in memory; see
/// shareGroupVariables().
void inlineCalls(Kernel &K);
/// The same for the calls of the support library that a later pass has added.
void inlineSupport(Kernel &K);
/// The same for the entry point, whose own control flow stays as it is.
void inlineSupportInPlace(Kernel &K);

/// Sets K.MustRestart if the kernel needs rewrites that its copy lacks.
void chooseRewrites(Kernel &K);

/// Whether F, or something that it calls, may throw.
bool mayThrow(llvm::Function &F);
/// Makes F go on after each call as if it had not thrown.
void assumeNoExceptions(llvm::Function &F);
/// Lets the end of a handler destroy each type that is thrown so far. Returns
/// whether any is new.
bool addExceptionDestructors(Kernel &K);
/// Decides which handlers take which exceptions, and leaves plain code.
void resolveExceptions(Kernel &K);

/// Turns `dynamic_cast` and `typeid` into choices among the visible classes.
void lowerDynamicTypes(Kernel &K);

/// Turns each indirect call into a choice among the functions that it can
/// reach.
void expandIndirectCalls(Kernel &K);

/// Turns each conversion to or from a virtual base into a choice among the
/// offsets that the visible vtables hold.
void lowerVirtualBases(Kernel &K, llvm::Function &F);

/// Gives Functions, which call each other, bodies that do not. Each calls the
/// result, in which one loop runs them all on an explicit stack. Null after an
/// error.
llvm::Function *lowerRecursion(Kernel &K,
                               llvm::ArrayRef<llvm::Function *> Functions);

/// Makes each hold one loop, in which every item gets to move on while others
/// wait, so that locks work among items that run in lock step.
void scheduleHolds(Kernel &K);
/// Removes the brackets of each hold in Functions that surrounds a call of one
/// of them. Returns whether there was one.
bool removeHoldsAroundCalls(llvm::ArrayRef<llvm::Function *> Functions);
/// Makes all of F one hold.
void holdThroughout(llvm::Function &F);

/// Leaves failures only in the entry point.
void propagateFailures(Kernel &K);
/// Makes F leave wherever it polls and finds that another item has failed.
void expandPolls(Kernel &K, llvm::Function &F, bool CanFail);
llvm::Value *failureRecordField(Kernel &K, llvm::IRBuilderBase &B,
                                size_t Offset);

/// Records a failure for the host and ends the item. In a kernel with barriers,
/// the whole group leaves at the next one.
void lowerFailures(Kernel &K);
/// It leaves this on the return of an item that has failed.
inline constexpr llvm::StringLiteral FailedReturnMetadata = "ferry.failed";
/// Whether an item may fail on its way to a barrier or an exchange.
bool mayMissItems(const Kernel &K);
/// Keeps the others from waiting for it there, as the form's `on_failure` says.
void allowForMissingItems(Kernel &K);
/// Splits a failure in two. A new call before it records it; Failure itself
/// then only ends the item.
void recordFailureFirst(llvm::CallInst &Failure);

/// Unlike LLVM's test, this holds for a callee that is a constant expression.
inline bool isIndirect(const llvm::CallInst &Call) {
  return !Call.isInlineAsm() &&
         !llvm::isa<llvm::Function>(Call.getCalledOperand());
}

} // namespace ferry

#endif
