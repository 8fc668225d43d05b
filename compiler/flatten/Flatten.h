// From many functions to one, with no way out but a return.

#ifndef FERRY_FLATTEN_FLATTEN_H
#define FERRY_FLATTEN_FLATTEN_H

#include "support/Kernel.h"

namespace ferry {

/// Leaves the entry point with no call of a function that has a body. Variables
/// of a group's serial code are pinned in memory; see shareGroupVariables().
void inlineEverything(Kernel &K);

/// Turns each indirect call into a choice among the functions that it can
/// reach.
void expandIndirectCalls(Kernel &K);

/// Turns each conversion to or from a virtual base into a choice among the
/// offsets that the visible vtables hold.
void lowerVirtualBases(Kernel &K);

/// Gives Functions, which call each other, bodies that do not: one loop runs
/// them all on an explicit stack.
void lowerRecursion(Kernel &K, llvm::ArrayRef<llvm::Function *> Functions);

/// Makes each hold one loop, in which every item gets to move on while others
/// wait, so that locks work among items that run in lock step.
void scheduleHolds(Kernel &K);
/// Removes the brackets of each hold in Functions that surrounds a call of one
/// of them. Returns whether there was one.
bool removeHoldsAroundCalls(llvm::ArrayRef<llvm::Function *> Functions);
/// Makes all of F one hold.
void holdThroughout(llvm::Function &F);

/// Records a failure for the host and ends the item. In a kernel with barriers,
/// the whole group leaves at the next one.
void lowerFailures(Kernel &K);
/// Splits a failure in two. A new call before it records it; Failure itself
/// then only ends the item.
void recordFailureFirst(llvm::CallInst &Failure);

inline bool hasBody(const llvm::CallInst &Call) {
  const llvm::Function *Callee = Call.getCalledFunction();
  return Callee && !Callee->isDeclaration();
}

/// Unlike LLVM's test, this holds for a callee that is a constant expression.
inline bool isIndirect(const llvm::CallInst &Call) {
  return !Call.isInlineAsm() &&
         !llvm::isa<llvm::Function>(Call.getCalledOperand());
}

} // namespace ferry

#endif
