#include "flatten/FrameValues.h"

#include "support/Accesses.h"

#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace ferry;

using Blocks = SetVector<BasicBlock *>;

/// Computes each constant offset where it is used, so that a frame needs only
/// its base, if that.
static void sinkOffsets(Function &F) {
  for (auto All = collect<GetElementPtrInst>(F);
       Instruction *Offset : reverse(All)) {
    if (!cast<GetElementPtrInst>(Offset)->hasAllConstantIndices())
      continue;
    for (Use &U : make_early_inc_range(Offset->uses()))
      if (auto *By = cast<Instruction>(U.getUser()); !isa<PHINode>(By))
        U.set(IRBuilder<>(By).Insert(Offset->clone()));
    if (Offset->use_empty())
      Offset->eraseFromParent();
  }
}

/// Leaves no value alive across a call that is not in a variable.
static void demoteAcrossCalls(Function &F, const Blocks &Resumes) {
  SmallVector<Instruction *> Crossing;
  for (Instruction &I : instructions(F)) {
    if (isa<AllocaInst>(I))
      continue;
    // Walk back from each use to the definition, looking for a call.
    SmallSetVector<BasicBlock *, 16> Live;
    for (Use &U : I.uses()) {
      auto *Phi = dyn_cast<PHINode>(U.getUser());
      Live.insert(Phi ? Phi->getIncomingBlock(U)
                      : cast<Instruction>(U.getUser())->getParent());
    }
    for (size_t N = 0; N < Live.size(); ++N) {
      if (Live[N] == I.getParent())
        continue;
      if (Resumes.contains(Live[N])) {
        Crossing.push_back(&I);
        break;
      }
      insertAll(Live, predecessors(Live[N]));
    }
  }
  for (Instruction *I : Crossing)
    DemoteRegToStack(*I);
}

/// Adds all that Next leads to.
static void addReached(Blocks &Found, auto Next) {
  for (size_t N = 0; N < Found.size(); ++N)
    insertAll(Found, Next(Found[N]));
}

/// Before has the blocks that lead to a call, and After those that follow one.
static bool mayOutlastCall(AllocaInst &Variable, const Blocks &Before,
                           const Blocks &After) {
  bool IsUsedBefore = false, IsUsedAfter = false;
  SetVector<Value *> Pointers;
  Pointers.insert(&Variable);
  for (size_t N = 0; N < Pointers.size(); ++N)
    for (Use &U : Pointers[N]->uses()) {
      auto *By = cast<Instruction>(U.getUser());
      if (isa<GetElementPtrInst, PHINode, SelectInst>(By)) {
        Pointers.insert(By);
        continue;
      }
      if (exposesPointer(U) || accessesOf(*By).empty())
        return true;
      IsUsedBefore |= Before.contains(By->getParent());
      IsUsedAfter |= After.contains(By->getParent());
    }
  return IsUsedBefore && IsUsedAfter;
}

SmallPtrSet<AllocaInst *, 16>
ferry::findFrameValues(Function &F, ArrayRef<CallInst *> Calls) {
  sinkOffsets(F);
  Blocks Before, After;
  for (CallInst *Call : Calls)
    After.insert(Call->getParent()->splitBasicBlock(Call->getNextNode()));
  for (CallInst *Call : Calls)
    Before.insert(Call->getParent());
  demoteAcrossCalls(F, After);
  addReached(Before, [](BasicBlock *Block) { return predecessors(Block); });
  addReached(After, [](BasicBlock *Block) { return successors(Block); });

  SmallPtrSet<AllocaInst *, 16> Found;
  for (AllocaInst *Variable : collect<AllocaInst>(F))
    if (mayOutlastCall(*Variable, Before, After))
      Found.insert(Variable);
  return Found;
}
