// How group scope shows in the IR.

#ifndef FERRY_SUPPORT_GROUPSCOPE_H
#define FERRY_SUPPORT_GROUPSCOPE_H

#include "support/Kernel.h"

namespace ferry {

/// Tells a group's serial code from its inner loops, which lie between calls of
/// inner_begin and inner_end. A loop includes its end, but not its beginning.
class InnerLoops {
public:
  explicit InnerLoops(llvm::Function &F);

  /// The inner_begin of the loop around I; null in serial code.
  llvm::CallInst *around(const llvm::Instruction *I) const {
    return Owner.lookup(I);
  }

private:
  llvm::DenseMap<const llvm::Instruction *, llvm::CallInst *> Owner;
};

/// Keeps Variable in memory until shareGroupVariables() has decided where it
/// lives, by a call that takes its address: a pin.
void pinGroupVariable(llvm::AllocaInst &Variable);
bool isPin(const llvm::Value *V);

} // namespace ferry

#endif
