// A shape of kernel in which a group's items can always agree to leave.

#ifndef FERRY_SUPPORT_ONEBARRIER_H
#define FERRY_SUPPORT_ONEBARRIER_H

#include "support/Kernel.h"

namespace ferry {

/// Turns all barriers and returns into one barrier in a loop, which resumes the
/// kernel where it was. If an item has come through Failed, a block that ends
/// in a return, the whole group leaves instead.
void meetAtOneBarrier(Kernel &K, llvm::BasicBlock *Failed);

} // namespace ferry

#endif
