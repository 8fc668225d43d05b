// What a group's items do together: the serial code and the inner loops of
// `parallel_groups`, and the barriers and warps of CUDA.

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

/// Lets a CUDA thread that waits for another leave if any has failed.
void pollInWaits(Kernel &K);

/// Sets the form's `on_failure` if NVIDIA's GPUs want a twin of it.
void noteMeetings(Kernel &K);

/// Leaves a CUDA kernel with no warps, and only barriers that all items reach,
/// unless it is that twin.
void scheduleThreads(Kernel &K);

} // namespace ferry

#endif
