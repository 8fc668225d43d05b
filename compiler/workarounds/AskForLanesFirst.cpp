// Driver: Intel's CPU driver 2026.
// Bug:    Where it does not vectorise a kernel, it loses an item's place in its
//         sub-group if the kernel asks for that on both sides of a branch, and
//         exchanges values before the sides meet.
// Cure:   A function asks each question about its sub-group once, as it starts.

#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

void ferry::askForLanesFirst(Kernel &, Function &F) {
  DenseMap<std::pair<Function *, Value *>, CallInst *> Asked;
  for (CallInst *Call : collect<CallInst>(F)) {
    if (!isSubGroupQuestion(Call) || !isa<Constant>(Call->getArgOperand(0)))
      continue;
    auto [Entry, IsFirst] = Asked.try_emplace(
        {Call->getCalledFunction(), Call->getArgOperand(0)}, Call);
    if (!IsFirst)
      replaceAndErase(Call, Entry->second);
    else if (Instruction *Start = afterVariables(F); Start != Call)
      Call->moveBefore(*Start->getParent(), Start->getIterator());
  }
}
