// A step is what `ferry compare` compares: one launch, or all launches of an algorithm.
#pragma once

#include <ferry/runtime/support/config.hpp>
#include <ferry/runtime/support/interval.hpp>

#include <string>

namespace ferry::detail {

/// Memory that a step has written.
struct result_range {
  std::string name, element;
  interval bytes;
};

struct step_state {
  unsigned depth = 0;                    ///< Of the algorithms that the thread is in.
  const std::string* location = nullptr; ///< Of its latest launch.
};
FERRY_DETAIL_SHARED inline constinit thread_local step_state this_step;

} // namespace ferry::detail
