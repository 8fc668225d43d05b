#include "legalise/Legalise.h"
#include "support/ControlFlow.h"
#include "support/RunPasses.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace ferry;

void ferry::legaliseControlFlow(Kernel &K, Function &F) {
  runPasses(K, F, "lower-switch");
  for (BasicBlock &Block : F)
    ConstantFoldTerminator(&Block);
  EliminateUnreachableBlocks(F);
  // OpenCL C has no way to say `unreachable`.
  for (UnreachableInst *End : collect<UnreachableInst>(F))
    ReplaceInstWithInst(End, returnAnything(F));
  runPasses(K, F, "mergereturn");
  // LLVM's pass goes wrong on a branch with two edges that it must redirect.
  if (isIrreducible(F))
    runPasses(K, F, "break-crit-edges,fix-irreducible");
}
