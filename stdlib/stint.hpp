// A stint is one launch of a cooperative kernel. This is the kernel's side; tests/models/offer.pml is a model of it.
#pragma once

#include <ferry/grid.hpp>

namespace ferry::detail {

/// What the host wants of a running kernel. It only ever rises within a stint.
enum class request : std::uint32_t { nothing, offer_groups, end };

/// A captured count that changes from stint to stint. A variant would take a small number for a constant, and a kernel
/// whose constants keep changing loses them all, the user's too. So it is kept inverted.
template <class Count = std::uint32_t> class changing {
public:
  changing(Count value) : inverse_(~value) {}
  operator Count() const { return ~inverse_; }

private:
  Count inverse_;
};

struct stint {
  changing<> steps;                   ///< The most that the kernel may take.
  std::span<std::uint32_t> signals{}; ///< The word that counts them; empty if the kernel does not listen.
  changing<> earlier_signals = 0;
  changing<> groups_kept = 0; ///< After the first signal. With 0, that signal ends the kernel.
  changing<> rounds_per_hearing = 1;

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
/// Every few rounds there is a hearing, at which one item listens and leaves a notice. All read it at the next hearing,
/// and so act on it at the same boundary. The other rounds cost one comparison, as each instruction that all of a
/// GPU's items run lengthens a short round.
class round_keeper {
public:
  round_keeper(const grid& g, const stint& plan)
      : members_(g), plan_(plan), next_stop_(plan.listens() ? 0 : std::uint32_t{plan.steps}) {}

  const grid& members() const { return members_; }
  std::uint32_t rounds() const { return rounds_; } ///< Those that have ended.

  bool begin_round() { return rounds_ != next_stop_ || (rounds_ != plan_.steps && hold_hearing()); }
  void end_round() { ++rounds_; }

  /// False if the stint is over for this group.
  bool goes_on_with_fewer() { return std::exchange(must_shrink_, false) && members_.shrink(plan_.groups_kept); }

private:
  /// Returns whether the grid goes on as it is.
  bool hold_hearing() {
    const auto notice = static_cast<request>(notice_for(hearings_));
    must_shrink_ = notice == request::offer_groups && members_.group_count() > plan_.groups_kept;
    if (must_shrink_ || notice == request::end) return false;
    ++hearings_;
    // The last item is the likeliest to have no work.
    if (members_.global_id() + 1 == members_.size())
      if (const request heard = plan_.hear(); heard != request::nothing)
        notice_for(hearings_) = static_cast<std::uint32_t>(heard);
    next_stop_ = std::min<std::uint32_t>(rounds_ + plan_.rounds_per_hearing, plan_.steps);
    return true;
  }

  /// Hearings take the two in turn: a slow item may still be reading the last one's.
  std::uint32_t& notice_for(std::uint32_t hearing) const { return members_.state_->notices[hearing % 2]; }

  grid members_;
  stint plan_;
  std::uint32_t rounds_ = 0, hearings_ = 0;
  std::uint32_t next_stop_; ///< The round before which the next hearing is, or the stint's end.
  bool must_shrink_ = false;
};

} // namespace ferry::detail
