// The passes that report mistakes in the user's program.

#ifndef FERRY_CHECKS_CHECKS_H
#define FERRY_CHECKS_CHECKS_H

#include "support/Kernel.h"

namespace ferry {

/// Reports a barrier that only some items reach.
void checkBarriers(Kernel &K);

/// Reports an unsynchronised update of a variable that all items share. One
/// that only sets a flag is no mistake, and becomes an atomic.
void checkUpdates(Kernel &K);

/// Reports a standard call's function object that writes its own members.
void checkOwnState(Kernel &K);

/// Reports a loop that waits for another item, in a kernel that may decline.
void checkWaits(Kernel &K, llvm::Function &F);

/// Reports what no later pass can take to a device.
void checkHostOnlyCode(Kernel &K);

} // namespace ferry

#endif
