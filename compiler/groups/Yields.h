// The places at which a CUDA thread lets the others of its block run.

#ifndef FERRY_GROUPS_YIELDS_H
#define FERRY_GROUPS_YIELDS_H

#include "support/Kernel.h"

namespace ferry {

struct Yield {
  rt::thread_operation Operation;
  /// The call that it replaces; or, for a step or a poll, the
  /// instruction that it comes before.
  llvm::Instruction *At;

  bool concernsWarp() const {
    return Operation != rt::thread_operation::barrier &&
           Operation != rt::thread_operation::count;
  }
};

/// All but the returns, in an order in which a loop comes before all that
/// follows it. A warp's lanes stay in step if the hindmost always goes first.
std::vector<Yield> findYields(const Kernel &K);

} // namespace ferry

#endif
