// A stint is one launch of a cooperative kernel. This is the kernel's side; tests/models/offer.pml is a model of it.
#pragma once

#include <ferry/grid.hpp>

namespace ferry::detail {

/// What the host wants of a running kernel. It only ever rises within a stint.
enum class request : std::uint32_t { nothing, offer_groups, end };

struct stint {
  std::uint32_t steps;                ///< The most that the kernel may take.
  std::span<std::uint32_t> signals{}; ///< The word that counts them; empty if the kernel does not listen.
  std::uint32_t earlier_signals = 0;
  std::uint32_t groups_kept = 0; ///< After the first signal. With 0, that signal ends the kernel.

  bool listens() const { return !signals.empty(); }

  request hear() const {
    // Negative while an earlier signal is still on its way.
    const auto count =
        static_cast<std::int32_t>(std::atomic_ref(signals[0]).load(std::memory_order_relaxed) - earlier_signals);
    if (count <= 0) return request::nothing;
    return count == 1 && groups_kept != 0 ? request::offer_groups : request::end;
  }

  /// For groups that need not agree on when they leave.
  bool dismisses(std::uint32_t group) const {
    if (!listens()) return false;
    const request heard = hear();
    return heard == request::end || (heard == request::offer_groups && group >= groups_kept);
  }
};

/// Launches the kernel of a stint. A transfer that waited behind one that listens could hold up the host's signals.
template <class Body> void launch_stint(queue& q, const options& settings, const stint& plan, Body&& body) {
  ferry::persistent(q, settings, body);
  if (plan.listens()) q.wait();
}

/// Takes a grid through the rounds of a stint. Each round has one grid barrier, and every item makes the same calls:
///
///   do
///     while (has_work && keeper.begin_round()) { work_with(keeper.members()); keeper.end_round(); }
///   while (keeper.goes_on_with_fewer());
///
/// One item listens, and leaves a notice that all read after the round's barrier, so all act on it at the same
/// boundary.
class round_keeper {
public:
  round_keeper(const grid& g, const stint& plan) : members_(g), plan_(plan) {}

  const grid& members() const { return members_; }
  std::uint32_t rounds() const { return rounds_; } ///< Those that have ended.

  bool begin_round() {
    if (rounds_ == plan_.steps) return false;
    if (!plan_.listens()) return true;
    must_shrink_ = notice_ == request::offer_groups && members_.group_count() > plan_.groups_kept;
    if (must_shrink_ || notice_ == request::end) return false;
    // The last item is the likeliest to have no work.
    if (members_.global_id() + 1 == members_.size())
      if (const request heard = plan_.hear(); heard != request::nothing) posted() = static_cast<std::uint32_t>(heard);
    return true;
  }

  void end_round() {
    if (plan_.listens()) notice_ = static_cast<request>(posted());
    ++rounds_;
  }

  /// False if the stint is over for this group.
  bool goes_on_with_fewer() { return std::exchange(must_shrink_, false) && members_.shrink(plan_.groups_kept); }

private:
  /// Rounds take the two in turn: a slow item may still be reading the last one's.
  std::uint32_t& posted() const { return members_.state_->notices[rounds_ % 2]; }

  grid members_;
  stint plan_;
  std::uint32_t rounds_ = 0;
  request notice_ = request::nothing;
  bool must_shrink_ = false;
};

} // namespace ferry::detail
