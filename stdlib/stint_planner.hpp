// Cuts the work of a cooperative kernel into stints: for its time slice, and to make way for queues of high priority.
#pragma once

#include <ferry/stdlib/cooperation_probe.hpp>
#include <ferry/stdlib/slice_budget.hpp>

namespace ferry::detail {

/// Lets the tests give a worklist or a pool a stint of their own making.
struct stint_taker;

template <class Seconds = std::chrono::duration<double>> class stint_planner {
public:
  stint_planner(queue& q, const options& settings) : queue_(q), settings_(settings), budget_(q, settings) {}

  static cooperation mechanism(queue& q) {
    return cooperation_for(access::state(q), cooperation_probe<Seconds>::run, &q);
  }

  bool has_time_slice() const { return budget_.steps() != unlimited_steps; }

  /// Waits until urgent work is done. The kernel must have ended before the call of `end`.
  stint begin(std::uint32_t most_steps = unlimited_steps) {
    cooperation how = mechanism(queue_);
    budget_.limit_slice(longest_slice(how));
    stint next{steps_ = std::min(budget_.steps(), most_steps)};
    if (how == cooperation::off) return next;

    if (how == cooperation::offer && !offer_pays()) how = cooperation::signal;
    std::uint32_t earlier_signals = 0;
    open_ = begin_stint(access::state(queue_), how, earlier_signals);
    if (how == cooperation::slices) return next;
    next.earlier_signals = earlier_signals;
    next.signals = signal_word(access::state(queue_.device()));
    next.rounds_per_hearing = rounds_per_hearing();
    if (how == cooperation::offer) next.groups_kept = groups_to_keep(queue_.device());
    return next;
  }

  void end(bool took_all_steps, Seconds elapsed) {
    if (took_all_steps) {
      step_ = elapsed / steps_;
      if (steps_ == budget_.steps()) budget_.adapt(elapsed);
    }
    if (const std::shared_ptr<open_stint> over = std::move(open_))
      judge_hearing(*over, took_all_steps, std::chrono::duration_cast<std::chrono::nanoseconds>(step_));
  }

private:
  /// Zero for no limit.
  static std::chrono::microseconds longest_slice(cooperation how) {
    using namespace std::chrono_literals;
    // Without signals, this is how long urgent work waits, and each launch costs a GPU some tens of microseconds. With
    // them, it only bounds the wait if one is lost.
    return how == cooperation::off ? 0us : how == cooperation::slices ? 850us : 100ms;
  }

  /// Never many, since later rounds may be far longer than those so far.
  std::uint32_t rounds_per_hearing() const {
    constexpr std::uint32_t most = 4;
    constexpr std::chrono::microseconds short_step(10);
    return step_.count() > 0 && step_ < short_step ? most : 1;
  }

  /// A short stint is not worth the thread that recalls its groups, and the few that stay must not be long over a step.
  bool offer_pays() const {
    const double slowdown =
        static_cast<double>(shape_for_persistent(queue_, settings_).groups) / groups_to_keep(queue_.device());
    return step_ * steps_ > longest_offer && step_ * slowdown < longest_offer;
  }

  queue& queue_;
  const options& settings_;
  slice_budget<Seconds> budget_;
  std::shared_ptr<open_stint> open_;
  std::uint32_t steps_ = 0; ///< Of the latest stint.
  Seconds step_{};          ///< The time for one, in the latest stint that took all of its own.
};

} // namespace ferry::detail
