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

/// Gives Functions, which call each other, bodies that do not: one loop runs
/// them all on an explicit stack.
void lowerRecursion(Kernel &K, llvm::ArrayRef<llvm::Function *> Functions);

/// Records a failure for the host and ends the item. In a kernel with barriers,
/// the whole group leaves at the next one.
void lowerFailures(Kernel &K);

} // namespace ferry

#endif
