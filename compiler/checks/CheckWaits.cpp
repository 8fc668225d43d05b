// Under std::execution::par an item may wait for another, which could hang a
// device that runs its items in step.

#include "checks/Checks.h"
#include "support/Waits.h"

using namespace llvm;
using namespace ferry;

void ferry::checkWaits(Kernel &K, Function &F) {
  if (!K.Source.MayDecline)
    return;
  if (auto Waits = findWaits(K.Source.S, F); !Waits.empty())
    K.error(Waits.front().Read, "this loop waits for another item, which a "
                                "device may not run until the loop ends");
}
