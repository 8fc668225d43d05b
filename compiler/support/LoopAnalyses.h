// LLVM's analyses of a function's loops, for a pass that has no pass manager.

#ifndef FERRY_SUPPORT_LOOPANALYSES_H
#define FERRY_SUPPORT_LOOPANALYSES_H

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/TargetParser/Triple.h"

namespace ferry {

struct LoopAnalyses {
  explicit LoopAnalyses(llvm::Function &F)
      : Dominators(F), Loops(Dominators), Assumptions(F), Library(NoTarget),
        Evolution(F, Library, Assumptions, Dominators, Loops) {}

  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::AssumptionCache Assumptions;
  llvm::TargetLibraryInfoImpl NoTarget{llvm::Triple()};
  llvm::TargetLibraryInfo Library;
  llvm::ScalarEvolution Evolution;
};

} // namespace ferry

#endif
