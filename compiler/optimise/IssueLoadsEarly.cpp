// A GPU waits for a load only where its value is used, and drivers move no load
// out of a branch. So `if (inside) tile[i] = in[i]`, four times in a row, waits
// four times. This pass starts the later loads, each under its own condition,
// before the first branch. It also starts them before a barrier that they do
// not need.

#include "optimise/Optimise.h"
#include "support/Aliasing.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

namespace {

/// Each early load holds a register. An arm with more than a few loads keeps
/// the memory busy by itself.
constexpr unsigned MostInChain = 16, MostInArm = 4;

/// An `if` without an `else`.
struct Guard {
  BranchInst *Branch;
  BasicBlock *Arm, *Join;
};

std::optional<Guard> guardAt(BasicBlock *Head) {
  auto *Branch = dyn_cast<BranchInst>(Head->getTerminator());
  if (!Branch || !Branch->isConditional())
    return {};
  for (unsigned Side : {0, 1}) {
    BasicBlock *Arm = Branch->getSuccessor(Side),
               *Join = Branch->getSuccessor(1 - Side);
    if (Arm->getSinglePredecessor() && Arm->getSingleSuccessor() == Join &&
        Join->hasNPredecessors(2))
      return Guard{Branch, Arm, Join};
  }
  return {};
}

bool synchronises(const BasicBlock *Block) {
  return any_of(*Block, [](const Instruction &I) {
    return I.isAtomic() || (isa<CallInst>(I) && I.mayHaveSideEffects());
  });
}

class Chain {
public:
  Chain(Kernel &K, const Guard &First) : K(K), Start(First.Branch) {
    insertAll(Blocks, std::array{First.Arm, First.Join});
  }

  /// Returns false if Next has no loads that can start early.
  bool extend(const Guard &Next) {
    Blocks.insert(Next.Arm);
    SmallVector<LoadInst *> Loads;
    for (Instruction &I : *Next.Arm)
      if (auto *Load = dyn_cast<LoadInst>(&I);
          Load && Load->isSimple() &&
          isNeverWritten(K, Load->getPointerOperand()) &&
          canHoist(Load->getPointerOperand()))
        Loads.push_back(Load);
    Value *Condition = Next.Branch->getCondition();
    Started += Loads.size();
    if (Loads.empty() || Loads.size() > MostInArm || Started > MostInChain ||
        synchronises(Next.Branch->getParent()) || synchronises(Next.Arm) ||
        !canHoist(Condition))
      return false;

    hoist(Condition);
    for (LoadInst *Load : Loads)
      hoist(Load->getPointerOperand());
    BasicBlock *Head = Start->getParent();
    Instruction *End =
        Next.Branch->getSuccessor(0) == Next.Arm
            ? SplitBlockAndInsertIfThen(Condition, Start->getIterator(), false)
            : SplitBlockAndInsertIfElse(Condition, Start->getIterator(), false);
    for (LoadInst *Load : Loads) {
      PHINode *Result =
          PHINode::Create(Load->getType(), 2, "", Start->getIterator());
      Load->replaceAllUsesWith(Result);
      moveBefore(*Load, *End);
      Result->addIncoming(Load, End->getParent());
      Result->addIncoming(Constant::getNullValue(Load->getType()), Head);
    }
    Blocks.insert(Next.Join);
    return true;
  }

private:
  Instruction *inChain(Value *V) const {
    auto *I = dyn_cast<Instruction>(V);
    return I && Blocks.contains(I->getParent()) ? I : nullptr;
  }

  bool canHoist(Value *V) const {
    SmallSetVector<Value *, 16> Inputs;
    Inputs.insert(V);
    for (size_t N = 0; N < Inputs.size(); ++N)
      if (Instruction *I = inChain(Inputs[N])) {
        if (I->mayReadFromMemory() || !isSafeToSpeculativelyExecute(I))
          return false;
        insertAll(Inputs, I->operand_values());
      }
    return true;
  }

  void hoist(Value *V) {
    if (Instruction *I = inChain(V)) {
      for (Value *Operand : I->operand_values())
        hoist(Operand);
      moveBefore(*I, *Start);
    }
  }

  Kernel &K;
  Instruction *Start;
  SmallPtrSet<BasicBlock *, 16> Blocks;
  size_t Started = 0;
};

/// Moves Barrier past what neither writes nor reads what anyone writes, if that
/// starts a load earlier.
void sinkBarrier(const Kernel &K, Instruction &Barrier) {
  bool PassesLoad = false;
  auto CanPass = [&](Instruction &I) {
    auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || !Load->isSimple() ||
        !isNeverWritten(K, Load->getPointerOperand()))
      return !I.mayReadOrWriteMemory() && !I.mayHaveSideEffects();
    PassesLoad = true;
    return true;
  };
  Instruction *Next = Barrier.getNextNode();
  while (CanPass(*Next)) {
    if (!Next->isTerminator())
      Next = Next->getNextNode();
    else if (auto If = guardAt(Next->getParent());
             If && all_of(*If->Arm, CanPass))
      Next = &*If->Join->getFirstNonPHIIt();
    else
      break;
  }
  if (PassesLoad)
    moveBefore(Barrier, *Next);
}

} // namespace

void ferry::issueLoadsEarly(Kernel &K) {
  if (K.Shape == GroupShape::Single)
    return;
  SmallPtrSet<BranchInst *, 16> Taken;
  for (BasicBlock *Head : ReversePostOrderTraversal<Function *>(&K.entry())) {
    auto First = guardAt(Head);
    if (!First || Taken.contains(First->Branch) || synchronises(First->Arm))
      continue;
    Chain Loads(K, *First);
    for (auto Next = guardAt(First->Join); Next && Loads.extend(*Next);
         Next = guardAt(Next->Join))
      Taken.insert(Next->Branch);
  }
  for (CallInst *Barrier : callsTo(K.entry(), Primitive::barrier))
    sinkBarrier(K, *Barrier);
}
