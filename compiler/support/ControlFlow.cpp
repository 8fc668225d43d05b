#include "support/ControlFlow.h"

#include "support/RunPasses.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;
using namespace ferry;

bool ferry::isIrreducible(Function &F) {
  DominatorTree Dominators(F);
  ReversePostOrderTraversal<const Function *> Order(&F);
  return containsIrreducibleCFG<const BasicBlock *>(Order,
                                                    LoopInfo(Dominators));
}

void ferry::rewireBlocks(Kernel &K, function_ref<void()> Rewire) {
  runPasses(K, K.entry(), "reg2mem");
  Rewire();
  runPasses(K, K.entry(), "mem2reg");
}
