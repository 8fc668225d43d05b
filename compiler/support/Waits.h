// A loop waits for another item if it branches on an atomic, and can come round
// to where it was with no item having made progress.

#ifndef FERRY_SUPPORT_WAITS_H
#define FERRY_SUPPORT_WAITS_H

#include "support/Kernel.h"

namespace ferry {

struct Wait {
  llvm::BasicBlock *Header;
  llvm::Instruction *Read; ///< What the loop waits on.
};

/// The user's loops that wait, the outermost first.
llvm::SmallVector<Wait> findWaits(const Session &S, llvm::Function &F);

} // namespace ferry

#endif
