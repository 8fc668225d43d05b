// Chooses between one persistent launch and a launch for each round.
#pragma once

#include <ferry/detail/step.hpp>
#include <ferry/stdlib/stint_planner.hpp>

#include <limits>
#include <mutex>
#include <vector>

namespace ferry {

/// How a sequence of rounds is launched.
enum class round_mode : unsigned char {
  fastest,    ///< Times both other modes on the first rounds, and remembers the winner for the kernel and device.
  persistent, ///< One launch, or one for each time slice, with a grid barrier between rounds.
  launches,   ///< A launch for each round.
};

namespace detail {

struct round_progress {
  std::uint32_t rounds;
  bool finished;
};

/// The timings of one kernel. Trials do real rounds, and may be spread over several calls.
template <class Kernel> class round_trials {
public:
  struct plan {
    round_mode mode;
    std::uint32_t most_rounds;
  };

  plan next(device on) {
    const std::lock_guard lock(mutex_);
    const history& past = history_of(on);
    if (past.trials < std::size(schedule)) return schedule[past.trials];
    return {past.persistent <= past.launches ? round_mode::persistent : round_mode::launches, unlimited_steps};
  }

  void record(device on, round_mode mode, double seconds_per_round, bool built) {
    const std::lock_guard lock(mutex_);
    history& past = history_of(on);
    if (past.trials == std::size(schedule) || schedule[past.trials].mode != mode) return;
    if (past.trials >= warm_ups) {
      if (built) return;
      double& best = mode == round_mode::persistent ? past.persistent : past.launches;
      best = std::min(best, seconds_per_round);
    }
    ++past.trials;
  }

private:
  // Drivers also compile at a kernel's first launch, unseen by the runtime, so that one is never timed. The timed
  // trials are mirrored, so that work which grows or shrinks from round to round does not always favour the first.
  static constexpr std::size_t warm_ups = 2;
  static constexpr plan schedule[] = {{round_mode::persistent, 1},  {round_mode::launches, 1},
                                      {round_mode::launches, 16},   {round_mode::persistent, 16},
                                      {round_mode::persistent, 16}, {round_mode::launches, 16}};

  struct history {
    device on;
    std::size_t trials = 0;
    double persistent = 0, launches = 0; ///< Seconds for a round.
  };

  history& history_of(device on) {
    for (history& past : histories_)
      if (past.on == on) return past;
    constexpr double never = std::numeric_limits<double>::max();
    return histories_.emplace_back(history{on, 0, never, never});
  }

  std::mutex mutex_;
  std::vector<history> histories_;
};

/// Calls `run(mode, rounds so far, stint)`, which waits for its work, until it has finished. Returns the number of
/// rounds. `Run` is a different type for each kernel, which gives each its own trials.
template <class Run> std::size_t run_rounds(queue& q, const options& settings, round_mode mode, Run run) {
  using trials_of_kernel = round_trials<Run>;
  static trials_of_kernel trials;
  const traced_step step(q, "rounds");
  const bool choose = mode == round_mode::fastest;
  stint_planner<> stints(q, settings);
  // Earlier work must not count towards a timing.
  if (choose || stints.has_time_slice()) q.wait();
  for (std::size_t rounds = 0;;) {
    const auto plan = choose ? trials.next(q.device()) : typename trials_of_kernel::plan{mode, unlimited_steps};
    // Urgent work gets in between separate launches by itself.
    const bool is_persistent = plan.mode == round_mode::persistent;
    const stint next = is_persistent ? stints.begin(plan.most_rounds) : stint{plan.most_rounds};

    const std::size_t programs = current_statistics().programs();
    const auto start = std::chrono::steady_clock::now();
    const round_progress progress = run(plan.mode, rounds, next);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    // A trial that is cut short to make way would count a whole launch against a few rounds.
    const bool took_all_steps = progress.rounds == next.steps;
    if (choose && (took_all_steps || progress.finished))
      trials.record(q.device(), plan.mode, elapsed.count() / progress.rounds,
                    current_statistics().programs() != programs);

    rounds += progress.rounds;
    if (progress.finished) return rounds;
    if (is_persistent) stints.end(took_all_steps, elapsed);
  }
}

} // namespace detail
} // namespace ferry
