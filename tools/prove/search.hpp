// Decides a kernel: for the launches of a trace, or else for as many as it can.
#pragma once

#include "attempt.hpp"

namespace ferry::prove {

struct verdict {
  launches covered;              ///< Those of the proof, or those among which the witness was found.
  std::optional<witness> race{}; ///< Without one, the kernel is proved.
  bool has_equal_writes = false; ///< See `attempt`.
};

/// Both throw `undecided`.
verdict decide_for(const kernel& code, const std::vector<launches>& traced);
/// Infers preconditions, but only such as keep the kernel's writes apart. None can hide a race with a read.
verdict decide(const kernel& code);

/// The sizes of sub-groups that a proof covers, if the kernel asks about them.
inline constexpr unsigned lane_counts[] = {32, 1, 2, 4, 8, 16, 64};
bool asks_about_lanes(const kernel& code, unsigned whose);

} // namespace ferry::prove
