// The passes that exist only because a driver has a bug. The head of each one's
// file names the driver, its versions, the bug and the cure.

#ifndef FERRY_WORKAROUNDS_WORKAROUNDS_H
#define FERRY_WORKAROUNDS_WORKAROUNDS_H

#include "support/Kernel.h"

namespace ferry {

/// Notes whether any barrier is conditional, or in a form for the drivers that
/// get those wrong, does meetAtOneBarrier().
void regulariseBarriers(Kernel &K);

/// Lets the runtime keep a driver from vectorising loops that it gets wrong.
void guardLoops(Kernel &K);

/// Keeps a driver from seeing that a shift spreads the sign of a negation.
void hideNegations(Kernel &K);

} // namespace ferry

#endif
