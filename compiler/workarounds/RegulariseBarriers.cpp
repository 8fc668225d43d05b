// Driver: PoCL 3.1 and 7.1, and Intel's CPU driver 2026.22.
// Bug:    A barrier that can be skipped, or that lies in a loop with several
//         exits, may vanish, hang, or take minutes to compile. Intel's compiler
//         corrupts the heap if there are dozens of them.
// Cure:   A kernel with such a barrier gets one more form, with a single
//         barrier in a plain loop. The runtime chooses it on these drivers.

#include "support/OneBarrier.h"
#include "workarounds/Workarounds.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;
using namespace ferry;

/// Whether some barrier can be skipped, or lies in a loop with several exits.
static bool hasIrregularBarriers(Function &F) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  return any_of(callsTo(F, Primitive::barrier), [&](CallInst *Barrier) {
    BasicBlock *Block = Barrier->getParent();
    for (Loop *L = Loops.getLoopFor(Block); L; L = L->getParentLoop())
      if (!L->getLoopLatch() || L->getExitingBlock() != L->getLoopLatch())
        return true;
    return any_of(collect<ReturnInst>(F), [&](ReturnInst *Return) {
      return !Dominators.dominates(Block, Return->getParent());
    });
  });
}

void ferry::regulariseBarriers(Kernel &K) {
  if (K.MeetsAtOneBarrier ||
      K.Form.on_failure == rt::group_failure::items_end ||
      !hasIrregularBarriers(K.entry()))
    return;
  if (K.NeedsRegularBarriers)
    return meetAtOneBarrier(K, nullptr);
  // Each may start two regions, and the driver unrolls some loops.
  constexpr size_t FewBarriers = 16;
  K.Form.irregular_barriers = true;
  K.Form.has_many_barriers =
      callsTo(K.entry(), Primitive::barrier).size() > FewBarriers;
}
