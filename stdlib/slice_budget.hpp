#pragma once

#include <ferry/detail/launch.hpp>

#include <algorithm>
#include <utility>

namespace ferry::detail {

inline constexpr std::uint32_t unlimited_steps = 1U << 31;

/// How many steps a persistent kernel may take before it yields to the host. Devices have no portable clock, so the
/// host times each launch and scales the next one.
template <class Seconds = std::chrono::duration<double>> class slice_budget {
public:
  slice_budget(const queue& q, const options& settings)
      : asked_(settings.time_slice.value_or(q.device().features().watchdog ? usual : std::chrono::microseconds{})),
        slice_(asked_), steps_(slice_.count() > 0 ? 1 : unlimited_steps) {}

  std::uint32_t steps() const { return steps_; }

  /// Keeps the slice to at most `longest` from now on; zero lifts the limit.
  void limit_slice(std::chrono::microseconds longest) {
    const bool applies = longest.count() > 0 && (asked_.count() <= 0 || longest < asked_);
    const std::chrono::microseconds slice = applies ? longest : asked_;
    if (std::exchange(slice_, slice) != slice) steps_ = slice.count() > 0 ? 1 : unlimited_steps;
  }

  /// Call it only for a launch that used up its steps.
  void adapt(Seconds elapsed) {
    if (slice_.count() <= 0) return;
    // Later steps may be heavier than those measured, so the budget grows with caution.
    constexpr double most_growth = 4;
    // A slice shorter than a launch's fixed cost would mean a launch for every step, so it is stretched, though never
    // past the usual one. The first launch says nothing about that cost, as it may include a build.
    if (std::exchange(warm_, true) && steps_ == 1) stretched_ = std::min<Seconds>(elapsed * most_growth, usual);
    // A launch that was held up once must not stretch all later ones.
    stretched_ = std::min(stretched_, elapsed * most_growth);
    const Seconds target = std::max<Seconds>(slice_, stretched_);
    const double growth = elapsed * most_growth < target ? most_growth : target / elapsed;
    steps_ = static_cast<std::uint32_t>(std::clamp<double>(steps_ * growth, 1, unlimited_steps));
  }

private:
  static constexpr std::chrono::microseconds usual = std::chrono::milliseconds(100);

  std::chrono::microseconds asked_, slice_;
  std::uint32_t steps_;
  Seconds stretched_{};
  bool warm_ = false;
};

} // namespace ferry::detail
