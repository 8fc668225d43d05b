// Questions about the shape of a function, and changes to it.

#ifndef FERRY_SUPPORT_CONTROLFLOW_H
#define FERRY_SUPPORT_CONTROLFLOW_H

#include "support/Kernel.h"

namespace ferry {

bool isIrreducible(llvm::Function &F);

/// Keeps every value that crosses blocks in a variable while Rewire runs, so
/// that it may add and remove any edges.
void rewireBlocks(Kernel &K, llvm::function_ref<void()> Rewire);

/// The blocks after Branch and before Join, which is null if its arms never
/// join.
llvm::SetVector<llvm::BasicBlock *> blocksBetween(llvm::Instruction &Branch,
                                                  llvm::BasicBlock *Join);

} // namespace ferry

#endif
