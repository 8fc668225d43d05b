// Times a few ways to run a hot kernel, on the program's own launches, and keeps the fastest. No way changes a result.
#pragma once

#include <ferry/runtime/backend/backend.hpp>
#include <ferry/runtime/launch/forms.hpp>
#include <ferry/runtime/trace/statistics.hpp>

#include <list>

namespace ferry::detail {

/// One kernel's contest on one device. A **trial** is a launch that the device's clock times. Sizes are numbers of
/// items or groups. The device's lock must be held.
class contest {
public:
  /// How to run a launch that is no trial.
  launch_choice choice_for(const triple& size) const {
    return winner_ == launch_choice{} || !is_like_own(real_product(size)) ? launch_choice{} : winner_;
  }

  /// Whether a hot launch of that size should start it, or start it again.
  bool would_begin(double size) const { return size > size_ * like_sizes; }

  [[gnu::cold]] void begin(double size, const std::vector<launch_choice>& challengers) {
    if (!is_open()) count_one(totals.contests_begun);
    *this = {};
    size_ = size;
    entrants_.push_back({});
    for (const launch_choice& one : challengers) entrants_.push_back({one});
    stage_ = stage::gauge;
    pause_ = first_pause;
  }

  /// Call it at each launch.
  bool is_due() {
    if (!is_open()) return false;
    if (pause_ == 0) return true;
    --pause_;
    return false;
  }

  /// The way to try with the launch that is due, if any. Answer with `record`, `postpone` or `withdraw`.
  [[gnu::cold]] std::optional<launch_choice> next_trial(double size) {
    collect_times();
    if (is_stage_over()) end_stage();
    if (!is_open() || pause_ != 0 || !is_like_own(size)) return {};
    for (std::size_t tried = 0; tried < racing(); ++tried) {
      const entrant& next = entrants_[++picks_ % racing()];
      if (next.times.size() + next.pending < trials_in_stage()) return next.choice;
    }
    // The device is behind the host.
    pause_ = launches_in(retry_microseconds);
    return {};
  }

  [[gnu::cold]] void record(const launch_choice& choice, double size, std::unique_ptr<timed_commands> commands) {
    entrant* const tried = entrant_for(choice);
    if (!tried) return;
    ++tried->pending;
    trials_.push_back({choice, size, std::move(commands)});
    // Uneven gaps keep the trials out of step with any pattern in the program's launches.
    constexpr std::size_t longest_gap = 2;
    const std::size_t scrambled = picks_ * picks_ / 7;
    pause_ = scrambled % (longest_gap + 1);
  }
  /// The trial's program is still to be built.
  void postpone() { pause_ = launches_in(retry_microseconds); }
  /// The trial cannot be run at all.
  [[gnu::cold]] void withdraw(const launch_choice& choice) {
    if (choice == launch_choice{}) return end({});
    std::erase_if(entrants_, [&](const entrant& one) { return one.choice == choice; });
  }

  bool is_open() const { return stage_ != stage::closed; }

  /// In launches. A short program thus pays for neither builds nor trials.
  static constexpr std::size_t first_pause = 64;

private:
  enum class stage : std::uint8_t {
    closed,
    gauge, ///< Only the usual way is timed, to learn how long a launch takes.
    heat,  ///< Gets each program built, and drops the slow ones.
    final,
  };
  struct entrant {
    launch_choice choice{};
    std::vector<double> times{}; ///< In microseconds, for the contest's own size. In order.
    std::size_t pending = 0;

    double quartile(std::size_t which) const { return times[which * (times.size() - 1) / 4]; }
    double median() const { return quartile(2); }
  };
  struct trial {
    launch_choice choice;
    double size;
    std::unique_ptr<timed_commands> commands;
  };

  static constexpr double like_sizes = 1.25;
  /// The heat begins once the kernel has run for so long.
  static constexpr double least_microseconds = 30e3, retry_microseconds = 2e3;
  /// A winner's median takes at most this share of the usual way's.
  static constexpr double winning_share = 0.97;

  bool is_like_own(double size) const { return size <= size_ * like_sizes && size_ <= size * like_sizes; }
  std::size_t trials_in_stage() const { return stage_ == stage::final ? 9 : 2; }
  std::size_t launches_in(double microseconds) const { return static_cast<std::size_t>(microseconds / duration_); }
  /// How many of the entrants are being timed. The first is the usual way.
  std::size_t racing() const { return stage_ == stage::gauge ? 1 : entrants_.size(); }

  bool is_stage_over() const {
    for (std::size_t i = 0; i < racing(); ++i)
      if (entrants_[i].times.size() < trials_in_stage()) return false;
    return true;
  }

  /// Null if it has dropped out.
  entrant* entrant_for(const launch_choice& choice) {
    for (entrant& one : entrants_)
      if (one.choice == choice) return &one;
    return nullptr;
  }

  void collect_times() {
    for (; !trials_.empty() && trials_.front().commands->is_done(); trials_.pop_front()) {
      const trial& done = trials_.front();
      entrant* const tried = entrant_for(done.choice);
      if (!tried) continue;
      --tried->pending;
      if (const auto measured = done.commands->measure()) {
        const double time = measured->duration * size_ / done.size;
        tried->times.insert(std::upper_bound(tried->times.begin(), tried->times.end(), time), time);
      }
    }
  }

  void end_stage() {
    const entrant usual = entrants_.front();
    if (stage_ == stage::final) return end(fastest());
    if (stage_ == stage::gauge) {
      duration_ = std::max(usual.times.front(), 1.0);
      pause_ = std::max(launches_in(least_microseconds), first_pause) - first_pause;
    } else {
      std::erase_if(entrants_, [&](const entrant& one) { return one.times.front() > usual.times.back(); });
      if (entrants_.size() == 1) return end({});
    }
    // A kernel's time may drift, so only trials that take turns are compared.
    for (entrant& one : entrants_) one.times.clear();
    stage_ = stage_ == stage::gauge ? stage::heat : stage::final;
  }

  /// Where the launches differ more among themselves than between the ways, the usual one stays.
  launch_choice fastest() const {
    const entrant &usual = entrants_.front(), *best = &usual;
    for (const entrant& one : entrants_) {
      const bool wins = one.median() <= winning_share * usual.median() && one.quartile(3) < usual.quartile(1);
      if (wins && one.median() < best->median()) best = &one;
    }
    return best->choice;
  }

  void end(launch_choice winner) {
    if (is_open()) count_one(totals.contests_ended);
    stage_ = stage::closed;
    winner_ = winner;
    entrants_.clear();
    trials_.clear();
  }

  stage stage_ = stage::closed;
  launch_choice winner_{};
  std::size_t pause_ = 0, picks_ = 0;
  double size_ = 0;
  double duration_ = retry_microseconds; ///< Of a launch, in microseconds.
  std::vector<entrant> entrants_;
  std::list<trial> trials_;
};

/// The other ways to run a hot launch that took `code`. A kernel that fixes no group size cannot see it.
[[gnu::cold]] inline std::vector<launch_choice> challengers_for(const launch_site& site, const form& code) {
  const bool is_fast = (code.features & feature_fast_math) != 0;
  // A driver that folds an approximate instruction need not get the device's answer.
  const bool builds_agree =
      !is_fast || (site.device.keeps_fast_maths_as_given && (code.features & feature_approximations) == 0);
  if (!builds_agree || site.request.kind == launch_kind::persistent) return {};
  std::vector<launch_choice> others{{.skips_variant = true}};
  const auto is_style = [](const knob& k) { return k.kind == knob_kind::build_style; };
  if (site.device.traits.vectorises_blindly && std::any_of(code.knobs.begin(), code.knobs.end(), is_style))
    for (const build_style style : {build_style::from_opencl_c, build_style::items_apart})
      others.push_back({.style = style});
  // A CPU's driver may compile again for each group size, while the launch waits.
  if (!site.device.is_gpu || site.request.kind != launch_kind::flat || site.has_group_size()) return others;
  for (const std::uint16_t items : {gpu_group_size / 2, gpu_group_size * 2}) others.push_back({.group_items = items});
  const auto is_coarse = [](const form& one) { return one.indices_per_item > 1; };
  // Under fast maths, each form is reordered in its own way.
  if (!is_fast && std::any_of(site.kernel.forms.begin(), site.kernel.forms.end(), is_coarse))
    others.push_back({.flips_coarse_form = true});
  return others;
}

} // namespace ferry::detail
