// A loop vectoriser leaves a loop with a volatile store alone; see
// `guards_loops` in runtime/quirks.hpp. The store hardly ever runs, so it costs
// nothing where the driver puts neighbouring items in a vector's lanes.

#include "lower/Passes.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace ferry;

static bool holds(const Loop &L, function_ref<bool(Instruction &)> Test) {
  return any_of(L.blocks(),
                [&](BasicBlock *Block) { return any_of(*Block, Test); });
}

static bool endsMidwayWithResult(Loop &L) {
  return L.isInnermost() &&
         (!L.getLoopLatch() || L.getExitingBlock() != L.getLoopLatch()) &&
         !findDefsUsedOutsideOfLoop(&L).empty();
}

static bool rounds(Instruction &I) {
  return is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul},
                      I.getOpcode()) ||
         builtinOf(&I) == "mad" || builtinOf(&I) == "fma";
}

/// Whether one turn's rounded result may feed the next. The driver may yet move
/// it from memory to a register, or unroll the loops inside.
static bool carriesRoundedValue(const Loop &L) {
  return holds(L, rounds) && (!L.isInnermost() || holds(L, [&](Instruction &I) {
           if (auto *Store = dyn_cast<StoreInst>(&I))
             return L.isLoopInvariant(Store->getPointerOperand());
           return isa<PHINode>(I) && I.getParent() == L.getHeader() &&
                  I.getType()->isFloatingPointTy();
         }));
}

static bool needsGuard(const Kernel &K, Loop &L) {
  bool IsExact = !(K.Form.features & rt::feature_fast_math);
  return (endsMidwayWithResult(L) || (IsExact && carriesRoundedValue(L))) &&
         !holds(L, [](Instruction &I) {
           return isa<CallInst>(I) && I.mayHaveSideEffects();
         });
}

void ferry::guardLoops(Kernel &K) {
  Function &F = K.entry();
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  IRBuilder<> B(K.context());
  SmallVector<Instruction *> Counters;
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (!needsGuard(K, *L))
      continue;
    BasicBlock *Header = L->getHeader();
    B.SetInsertPoint(Header->getFirstInsertionPt());
    PHINode *Turns = B.CreatePHI(B.getInt32Ty(), 2);
    auto *Next = cast<Instruction>(B.CreateAdd(Turns, B.getInt32(1)));
    for (BasicBlock *From : predecessors(Header))
      Turns->addIncoming(L->contains(From) ? cast<Value>(Next) : B.getInt32(0),
                         From);
    Counters.push_back(Next);
  }
  if (Counters.empty())
    return;

  K.Form.features |= rt::feature_loop_guards;
  B.SetInsertPoint(startOf(F));
  Value *Variable = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), 1));
  for (Instruction *Turns : Counters) {
    B.SetInsertPoint(Turns->getNextNode());
    Value *IsOn = B.CreateIsNotNull(
        callOperation(B, KnobName, Effect::Pure, B.getInt64Ty(),
                      {B.getInt32(rt::loop_guard_constant)}));
    // The driver would move a test that never changes out of the loop.
    Value *HasWrapped = B.CreateICmpEQ(
        Turns, K.parameter(B, B.getInt32Ty(), rt::parameter_kind::zero));
    B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateAnd(IsOn, HasWrapped),
                                               B.GetInsertPoint(), false));
    B.CreateStore(B.getInt8(0), Variable, /*isVolatile=*/true);
  }
}
