#ifndef FERRY_GROUPS_DIVERGENCE_H
#define FERRY_GROUPS_DIVERGENCE_H

#include "support/Kernel.h"

namespace ferry {

/// A barrier of F that some items of a group may reach while others do not; or
/// null, if it is certain that there is none. A failure counts as a return.
llvm::Instruction *findDivergentBarrier(llvm::Function &F);

} // namespace ferry

#endif
