#include "flatten/SteadyParameters.h"

#include "support/Calls.h"

using namespace llvm;
using namespace ferry;

/// Start, and all that is passed for it in the recursion. Empty unless those
/// are only parameters, and at most one of each function.
static SteadyParameters traceBack(Argument &Start,
                                  ArrayRef<Function *> Functions) {
  SteadyParameters Found{&Start};
  for (size_t N = 0; N < Found.size(); ++N)
    for (CallInst *Site : callSitesOf(*Found[N]->getParent())) {
      if (!is_contained(Functions, Site->getFunction()))
        continue;
      auto *Passed =
          dyn_cast<Argument>(Site->getArgOperand(Found[N]->getArgNo()));
      if (!Passed)
        return {};
      auto *Known = find_if(Found, [&](Argument *Other) {
        return Other->getParent() == Passed->getParent();
      });
      if (Known == Found.end())
        Found.push_back(Passed);
      else if (*Known != Passed)
        return {};
    }
  return Found;
}

SmallVector<SteadyParameters>
ferry::findSteadyParameters(ArrayRef<Function *> Functions) {
  SmallVector<SteadyParameters> All;
  // Every function leads to the first, so each is met on the way back.
  for (Argument &Arg : Functions.front()->args())
    if (SteadyParameters Found = traceBack(Arg, Functions);
        Found.size() == Functions.size())
      All.push_back(Found);
  return All;
}
