// What a recursive function must keep in its frame.

#ifndef FERRY_FLATTEN_FRAMEVALUES_H
#define FERRY_FLATTEN_FRAMEVALUES_H

#include "support/Kernel.h"

namespace ferry {

/// Calls are those of F that lead back to it. Puts each value that is alive
/// across one in a variable, and returns the variables that may be in use
/// across one. All calls in progress can share the others.
llvm::SmallPtrSet<llvm::AllocaInst *, 16>
findFrameValues(llvm::Function &F, llvm::ArrayRef<llvm::CallInst *> Calls);

} // namespace ferry

#endif
