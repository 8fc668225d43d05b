// A loop that may leave at each access is neither unrolled nor vectorised, and
// waits for one load at a time. If it is sure to take all its steps, and an
// offset moves by a constant, then it fails if and only if the first or the
// last offset is out of bounds.

#include "capture/HoistBounds.h"
#include "support/LoopAnalyses.h"

#include "support/Versions.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace ferry;

namespace {

class Hoister : LoopAnalyses {
public:
  Hoister(Function &F, ArrayRef<ICmpInst *> Checks)
      : LoopAnalyses(F), Checks(Checks.begin(), Checks.end()) {}

  /// Computes before its loop whether Check holds in all steps. Null if that
  /// cannot be known.
  Instruction *holdsThroughout(ICmpInst &Check);

private:
  bool takesAllSteps(const Loop &L) const;

  SmallPtrSet<const Value *, 16> Checks;
};

/// A pointer that moves in a loop has a phi for each of its bounds too.
void removePhisOfOneValue(Function &F) {
  for (PHINode *Phi : collect<PHINode>(F))
    if (Value *Only = Phi->hasConstantValue())
      replaceAndErase(Phi, Only);
}

} // namespace

/// Also false if the loop prints or waits, which must happen before a failure.
bool Hoister::takesAllSteps(const Loop &L) const {
  return all_of(L.blocks(), [&](BasicBlock *Block) {
    auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    bool IsCheck = Branch && Branch->isConditional() &&
                   Checks.contains(Branch->getCondition());
    if (L.isLoopExiting(Block) && !IsCheck && Block != L.getLoopLatch())
      return false;
    return none_of(*Block, [](Instruction &I) {
      return isa<CallBase>(I) && !isa<IntrinsicInst>(I) &&
             I.mayHaveSideEffects();
    });
  });
}

Instruction *Hoister::holdsThroughout(ICmpInst &Check) {
  Loop *L = Loops.getLoopFor(Check.getParent());
  if (!L || !L->isLoopSimplifyForm() || !takesAllSteps(*L) ||
      !Dominators.dominates(Check.getParent(), L->getLoopLatch()))
    return nullptr;

  auto *Offset =
      dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Check.getOperand(0)));
  if (!Offset || Offset->getLoop() != L)
    return nullptr;
  auto *Step = dyn_cast<SCEVConstant>(Offset->getStepRecurrence(Evolution));
  const SCEV *Repeats = Evolution.getExitCount(L, L->getLoopLatch());
  if (!Step || Step->isZero() || isa<SCEVCouldNotCompute>(Repeats) ||
      Evolution.getTypeSizeInBits(Repeats->getType()) > 64)
    return nullptr;

  Instruction *Before = L->getLoopPreheader()->getTerminator();
  SCEVExpander Expander = makeExpander<SCEVExpander>(Evolution);
  Value *Limit = Check.getOperand(1);
  bool HasMoved = false;
  if (!Expander.isSafeToExpandAt(Offset->getStart(), Before) ||
      !Expander.isSafeToExpandAt(Repeats, Before) ||
      !L->makeLoopInvariant(Limit, HasMoved))
    return nullptr;

  Type *Int64 = Limit->getType();
  Value *First = Expander.expandCodeFor(Offset->getStart(), Int64, Before);
  Value *Count = Expander.expandCodeFor(
      Evolution.getNoopOrZeroExtend(Repeats, Int64), Int64, Before);
  // A division, since the product of the count and the step may overflow.
  IRBuilder<> B(Before);
  Value *Room = Step->getAPInt().isNegative()
                    ? First
                    : B.CreateSub(B.CreateSub(Limit, First), B.getInt64(1));
  Value *MostRepeats = B.CreateUDiv(Room, B.getInt(Step->getAPInt().abs()));
  return B.Insert(BinaryOperator::CreateAnd(
      B.CreateICmpULT(First, Limit), B.CreateICmpULE(Count, MostRepeats)));
}

void ferry::hoistBounds(Kernel &K, Function &F, ArrayRef<ICmpInst *> Checks,
                        StringRef Message) {
  if (Checks.empty())
    return;
  removePhisOfOneValue(F);
  SmallVector<std::pair<ICmpInst *, Instruction *>> Replacements;
  {
    Hoister Analysis(F, Checks);
    for (ICmpInst *Check : Checks)
      if (Instruction *Holds = Analysis.holdsThroughout(*Check))
        Replacements.emplace_back(Check, Holds);
  }
  for (auto [Check, Holds] : Replacements) {
    Instruction *Before = Holds->getNextNode();
    Before->setDebugLoc(Check->getDebugLoc());
    K.require(Holds, Before, Message);
    replaceAndErase(Check, ConstantInt::getTrue(K.context()));
  }
}
