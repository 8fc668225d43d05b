#ifndef FERRY_LOWER_INNERLOOPS_H
#define FERRY_LOWER_INNERLOOPS_H

#include "support/Kernel.h"

#include "llvm/ADT/PostOrderIterator.h"

namespace ferry {

/// Tells a group's serial code from its inner loops, which lie between calls of
/// inner_begin and inner_end. A loop includes its end, but not its beginning.
class InnerLoops {
public:
  explicit InnerLoops(llvm::Function &F) {
    using namespace llvm;
    DenseMap<BasicBlock *, CallInst *> AtEntry;
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
      CallInst *Current = AtEntry.lookup(Block);
      for (Instruction &I : *Block) {
        if (Current)
          Owner[&I] = Current;
        if (auto P = primitiveOf(&I); P == Primitive::inner_begin)
          Current = cast<CallInst>(&I);
        else if (P == Primitive::inner_end)
          Current = nullptr;
      }
      for (BasicBlock *Next : successors(Block))
        AtEntry.try_emplace(Next, Current);
    }
  }

  /// The inner_begin of the loop around I; null in serial code.
  llvm::CallInst *around(const llvm::Instruction *I) const {
    return Owner.lookup(I);
  }

private:
  llvm::DenseMap<const llvm::Instruction *, llvm::CallInst *> Owner;
};

} // namespace ferry

#endif
