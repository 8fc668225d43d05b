#include "legalise/Legalise.h"
#include "support/RunPasses.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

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
