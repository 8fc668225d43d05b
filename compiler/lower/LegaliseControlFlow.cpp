#include "lower/Passes.h"
#include "support/Optimise.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace ferry;

void ferry::legaliseControlFlow(Kernel &K) {
  Function &F = K.entry();
  // Switches go because some drivers and encoders get them wrong.
  runPasses(K, F, "lower-switch");
  for (BasicBlock &Block : F)
    ConstantFoldTerminator(&Block);
  EliminateUnreachableBlocks(F);
  // PoCL mishandles `unreachable`.
  for (UnreachableInst *End : collect<UnreachableInst>(F))
    ReplaceInstWithInst(End, ReturnInst::Create(K.context()));
  runPasses(K, F, "mergereturn,fix-irreducible");

  // Neither image has a way to say "any value, but the same each time".
  for (Instruction *I : collect(F)) {
    for (Use &U : I->operands())
      if (isa<UndefValue>(U))
        U.set(Constant::getNullValue(U->getType()));
    if (isa<FreezeInst>(I))
      replaceAndErase(I, I->getOperand(0));
  }
}
