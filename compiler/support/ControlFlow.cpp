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

SetVector<BasicBlock *> ferry::blocksBetween(Instruction &Branch,
                                             BasicBlock *Join) {
  SetVector<BasicBlock *> Between;
  auto AddSuccessors = [&](BasicBlock *Block) {
    for (BasicBlock *Next : successors(Block))
      if (Next != Join)
        Between.insert(Next);
  };
  AddSuccessors(Branch.getParent());
  for (size_t N = 0; N < Between.size(); ++N)
    AddSuccessors(Between[N]);
  return Between;
}
