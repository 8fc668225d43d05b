// Group scope: the serial code of a `parallel_groups` kernel, and its inner
// loops.

#ifndef FERRY_GROUPS_GROUPS_H
#define FERRY_GROUPS_GROUPS_H

#include "support/Kernel.h"

namespace ferry {

/// Decides where each pinned variable lives: in every item if no inner loop
/// writes it, spread over the items if it is a `per_item` that each item uses
/// its own part of, and otherwise in memory that the group shares.
void shareGroupVariables(Kernel &K);

/// Makes one item perform the side effects of a group's serial code, and adds
/// the barriers that dependences need.
void placeBarriers(Kernel &K);

} // namespace ferry

#endif
