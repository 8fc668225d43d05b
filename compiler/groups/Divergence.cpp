// Marks each value that may differ between the items of a group. Unlike the
// check of the user's barriers, it errs towards finding too many.

#include "groups/Divergence.h"

#include "support/Accesses.h"
#include "support/ControlFlow.h"
#include "support/ItemIndex.h"

#include "llvm/Analysis/PostDominators.h"

using namespace llvm;
using namespace ferry;

/// Whether I may differ even if its operands do not. Without a race, all items
/// load the same from one address.
static bool startsDifference(Instruction &I) {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return !Load->isSimple() ||
           spaceOf(Load->getPointerOperand()) == PrivateSpace;
  if (isa<CallInst>(I))
    return isItemIndex(&I) || hasBody(I) || I.mayReadOrWriteMemory();
  return I.isAtomic();
}

Instruction *ferry::findDivergentBarrier(Function &F) {
  PostDominatorTree PostDominators(F);
  SetVector<Instruction *> Differing;
  for (Instruction &I : instructions(F))
    if (startsDifference(I))
      Differing.insert(&I);
  for (size_t N = 0; N < Differing.size(); ++N) {
    Instruction &I = *Differing[N];
    for (User *By : I.users())
      Differing.insert(cast<Instruction>(By));
    if (!I.isTerminator() || I.getNumSuccessors() < 2)
      continue;

    DomTreeNode *Node = PostDominators.getNode(I.getParent())->getIDom();
    BasicBlock *Join = Node ? Node->getBlock() : nullptr;
    // Items may have come through the arms by different ways, or a different
    // number of times.
    for (BasicBlock *Block : blocksBetween(I, Join))
      for (Instruction &Inside : *Block) {
        if (primitiveOf(&Inside) == Primitive::barrier)
          return &Inside;
        Differing.insert(&Inside);
      }
    if (Join)
      insertAll(Differing, make_pointer_range(Join->phis()));
  }
  return nullptr;
}
