#pragma once

#include <ferry/runtime/launch.hpp>

#include <algorithm>
#include <chrono>

namespace ferry::detail {

/// How many steps a persistent kernel may take before it yields to the host. Devices have no portable clock, so the
/// host times each launch and scales the next one.
class slice_budget {
public:
  static constexpr std::uint32_t most_steps = 1U << 31;

  slice_budget(const queue& q, const options& settings)
      : slice_(settings.time_slice.value_or(std::chrono::milliseconds(q.device().features().watchdog ? 100 : 0))),
        steps_(slice_.count() > 0 ? 1 : most_steps) {}

  std::uint32_t steps() const { return steps_; }

  /// Call it only for a launch that used up its steps.
  void adapt(std::chrono::duration<double> elapsed) {
    if (slice_.count() <= 0) return;
    // Later steps may be heavier than those measured, so the budget grows with caution.
    constexpr double most_growth = 4;
    const double growth = elapsed * most_growth < slice_ ? most_growth : slice_ / elapsed;
    steps_ = static_cast<std::uint32_t>(std::clamp<double>(steps_ * growth, 1, most_steps));
  }

private:
  std::chrono::microseconds slice_;
  std::uint32_t steps_;
};

} // namespace ferry::detail
