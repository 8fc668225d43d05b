#include "checks/Checks.h"
#include "flatten/Flatten.h"
#include "support/ControlFlow.h"
#include "support/ItemIndex.h"
#include "support/RunPasses.h"

#include "llvm/Analysis/PostDominators.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace ferry;

/// Whether I's result differs between items, given that an operand does.
static bool passesOnDifference(Instruction &I,
                               const SetVector<Value *> &Differing) {
  auto IsGlobalIndex = [](Value *V) {
    return anyInput(V, isArithmetic, [](Value *Input) {
      return primitiveOf(Input) == Primitive::group_id ||
             primitiveOf(Input) == Primitive::global_id;
    });
  };
  switch (I.getOpcode()) {
  // These can recover the group from a global index.
  case Instruction::UDiv:
  case Instruction::SDiv:
  case Instruction::LShr:
  case Instruction::AShr:
    return !IsGlobalIndex(I.getOperand(0));
  case Instruction::And: {
    auto *Mask = dyn_cast<ConstantInt>(I.getOperand(1));
    return !Mask || Mask->getValue()[0] || !IsGlobalIndex(I.getOperand(0));
  }
  case Instruction::Sub:
    return !all_of(I.operands(),
                   [&](Value *V) { return Differing.contains(V); });
  default:
    return !isa<CallInst>(I) || !I.mayReadOrWriteMemory();
  }
}

/// Removes the ways that end in a failure, which ends the whole group, and
/// those that are never taken. Either would seem to keep a branch's arms from
/// joining.
static void removeDeadEnds(Kernel &K, Function &F) {
  assumeNoExceptions(F);
  for (CallInst *Call : collect<CallInst>(F))
    if (Kernel::isFailure(Call))
      Call->eraseFromParent();
  tidy(K, F);
  for (SwitchInst *Switch : collect<SwitchInst>(F))
    if (isa<UnreachableInst>(Switch->getDefaultDest()->front()) &&
        Switch->getNumCases() != 0) {
      Switch->setDefaultDest(Switch->case_begin()->getCaseSuccessor());
      Switch->removeCase(Switch->case_begin());
    }
}

/// Whether Phi's value depends on which of the blocks in Arms led to it.
static bool tellsArmsApart(PHINode &Phi, const SetVector<BasicBlock *> &Arms) {
  SmallPtrSet<Value *, 4> Values;
  for (Use &U : Phi.incoming_values())
    if (Arms.contains(Phi.getIncomingBlock(U)))
      Values.insert(U);
  return Values.size() > 1;
}

static void reportDivergentBarrier(Kernel &K, Function &F) {
  PostDominatorTree PostDominators(F);
  SetVector<Value *> Differing;
  for (Instruction &I : instructions(F))
    if (isItemIndex(&I))
      Differing.insert(&I);
  for (size_t N = 0; N < Differing.size(); ++N) {
    auto &I = *cast<Instruction>(Differing[N]);
    for (User *By : I.users())
      if (passesOnDifference(*cast<Instruction>(By), Differing))
        Differing.insert(By);
    if (!I.isTerminator())
      continue;

    DomTreeNode *Node = PostDominators.getNode(I.getParent())->getIDom();
    BasicBlock *Join = Node ? Node->getBlock() : nullptr;
    SetVector<BasicBlock *> Arms = blocksBetween(I, Join);
    for (BasicBlock *Block : Arms)
      for (Instruction &Inside : *Block)
        if (primitiveOf(&Inside) == Primitive::barrier)
          return K.error(
              &Inside, "every item of a group must reach this barrier, "
                       "but the condition at " +
                           fileAndLine(K.Source.S.userFrame(I.getDebugLoc())) +
                           " differs between items");
    if (!Join)
      continue;
    Arms.insert(I.getParent());
    for (PHINode &Phi : Join->phis())
      if (tellsArmsApart(Phi, Arms))
        Differing.insert(&Phi);
  }
}

void ferry::checkBarriers(Kernel &K) {
  // In group scope, only Ferry writes barriers. CUDA lets threads return early.
  if (K.Shape == GroupShape::Single || K.Source.IsCuda ||
      K.Source.Kind == rt::launch_kind::groups ||
      callsTo(K.entry(), Primitive::barrier).empty())
    return;
  ValueToValueMapTy Map;
  Function *Copy = CloneFunction(&K.entry(), Map);
  removeDeadEnds(K, *Copy);
  reportDivergentBarrier(K, *Copy);
  Copy->eraseFromParent();
}
