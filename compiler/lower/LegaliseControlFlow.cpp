#include "lower/Passes.h"
#include "support/Optimise.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace ferry;

/// Puts the kernel under a condition that always holds in groups of one item,
/// but that seems to differ between items. A driver then cannot add barriers to
/// its loops; see `narrow_groups_repeat` in runtime/quirks.hpp.
static void hideUniformity(Function &F) {
  auto Start = F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  IRBuilder<> B(&*Start);
  Value *Id =
      callPrimitive(B, Primitive::global_id, B.getInt64Ty(), {B.getInt32(0)});
  Value *Count =
      callPrimitive(B, Primitive::group_count, B.getInt32Ty(), {B.getInt32(0)});
  SplitBlockAndInsertIfThen(
      B.CreateICmpUGE(Id, B.CreateZExt(Count, B.getInt64Ty())), Start,
      /*Unreachable=*/true);
}

/// Gives a volatile store to each loop that has a result and an exit before its
/// end; see `guards_loops` in runtime/quirks.hpp.
static void guardLoops(Kernel &K) {
  Function &F = K.entry();
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  SmallVector<BasicBlock *> Headers;
  for (Loop *L : Loops.getLoopsInPreorder())
    if (L->isInnermost() &&
        (!L->getLoopLatch() || L->getExitingBlock() != L->getLoopLatch()) &&
        !findDefsUsedOutsideOfLoop(L).empty() &&
        none_of(L->blocks(), [](BasicBlock *Block) {
          return any_of(*Block, [](Instruction &I) {
            return isa<CallInst>(I) && I.mayHaveSideEffects();
          });
        }))
      Headers.push_back(L->getHeader());
  if (Headers.empty())
    return;
  K.Form.features |= rt::feature_loop_guards;
  IRBuilder<> B(&*startOf(F));
  Value *Variable = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), 1));
  for (BasicBlock *Header : Headers) {
    B.SetInsertPoint(Header->getFirstInsertionPt());
    Value *IsOn = B.CreateIsNotNull(
        callOperation(B, KnobName, Effect::Pure, B.getInt64Ty(),
                      {B.getInt32(rt::loop_guard_constant)}));
    B.SetInsertPoint(
        SplitBlockAndInsertIfThen(IsOn, B.GetInsertPoint(), false));
    B.CreateStore(B.getInt8(0), Variable, /*isVolatile=*/true);
  }
}

bool ferry::isIrreducible(Function &F) {
  DominatorTree Dominators(F);
  ReversePostOrderTraversal<const Function *> Order(&F);
  return containsIrreducibleCFG<const BasicBlock *>(Order,
                                                    LoopInfo(Dominators));
}

void ferry::legaliseControlFlow(Kernel &K) {
  Function &F = K.entry();
  if (K.Shape == GroupShape::Single)
    hideUniformity(F);
  // Switches go because some drivers and encoders get them wrong.
  runPasses(K, F, "lower-switch");
  for (BasicBlock &Block : F)
    ConstantFoldTerminator(&Block);
  EliminateUnreachableBlocks(F);
  // PoCL mishandles `unreachable`.
  for (UnreachableInst *End : collect<UnreachableInst>(F))
    ReplaceInstWithInst(End, ReturnInst::Create(K.context()));
  runPasses(K, F, "mergereturn");
  // LLVM's pass goes wrong on a branch with two edges that it must redirect.
  if (isIrreducible(F))
    runPasses(K, F, "break-crit-edges,fix-irreducible");
  guardLoops(K);

  // Neither image has a way to say "any value, but the same each time". A null
  // private pointer is never followed either, and crashes Intel's vectoriser.
  auto *Variable = dyn_cast<AllocaInst>(startOf(F));
  for (Instruction *I : collect(F)) {
    for (Use &U : I->operands())
      if (isa<ConstantPointerNull, UndefValue>(U) && Variable &&
          U->getType() == Variable->getType() && !isa<ICmpInst>(I))
        U.set(Variable);
      else if (isa<UndefValue>(U))
        U.set(Constant::getNullValue(U->getType()));
    if (isa<FreezeInst>(I))
      replaceAndErase(I, I->getOperand(0));
  }
}
