// Occupancy discovery and the grid barrier. They rely on one rule only: a group that has started keeps running.
// tests/models/grid.pml is a model of this file.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace ferry::detail {

// The support library includes this file too, and must not see the primitives' bodies for the host.
extern "C" void ferry_device_leave_if_failed();

/// Belongs to one launch, and starts as zeros. Words that are polled have cache lines of their own.
struct grid_state {
  alignas(128) std::uint32_t poll;     ///< Counts tickets, until its top bit closes it.
  alignas(128) std::uint32_t groups;   ///< How many came in time; 0 until then.
  alignas(128) std::uint32_t arrivals; ///< Its top bit flips each time that all groups have arrived.
  alignas(128) std::uint32_t released; ///< A copy of that bit, for many groups to poll.
  alignas(128) std::uint32_t votes[2]; ///< The latest odd and even rounds of `any` with a yes.
  std::uint32_t notices[2];            ///< What the host has asked of a cooperative kernel; see `round_keeper`.
};

inline constexpr std::uint32_t top_bit = 1U << 31;

struct membership {
  std::uint32_t id, groups; ///< `groups` is 0 for a group that came too late.
};

/// Run by one item of each group. The first waits until all have come or arrivals stop; the last knows that all have.
inline membership discover(grid_state& state, std::uint32_t launched, unsigned patience) {
  const std::atomic_ref poll(state.poll), published(state.groups);
  const std::uint32_t ticket = poll.fetch_add(1, std::memory_order_relaxed);
  if ((ticket & top_bit) != 0) return {0, 0};
  if (ticket + 1 == launched) {
    published.store(launched, std::memory_order_relaxed);
    return {ticket, launched};
  }
  std::uint32_t groups = 0;
  if (ticket != 0) {
    while (groups == 0) groups = published.load(std::memory_order_relaxed);
    return {ticket, groups};
  }
  for (std::uint32_t seen = 1, idle = 0; idle < patience;) {
    const std::uint32_t now = poll.load(std::memory_order_relaxed);
    if (now == launched) return {0, launched};
    idle = now == seen ? idle + 1 : 0;
    seen = now;
  }
  groups = poll.fetch_or(top_bit, std::memory_order_relaxed);
  published.store(groups, std::memory_order_relaxed);
  return {0, groups};
}

struct arrival {
  std::uint32_t before, after; ///< The counter's values.

  bool is_last() const { return ((before ^ after) & top_bit) != 0; }
};

inline arrival arrive(grid_state& state, std::uint32_t step) {
  const std::uint32_t before = std::atomic_ref(state.arrivals).fetch_add(step, std::memory_order_acq_rel);
  return {before, before + step};
}

/// Run by one item of each group. The steps of all groups add up to the top bit, so nothing is ever reset.
inline void meet(grid_state& state, membership self) {
  // Polls of the counter delay the arrivals, so many groups poll a second word, although that costs a round trip.
  constexpr std::uint32_t few_groups = 320;
  const bool are_few = self.groups <= few_groups;
  const std::atomic_ref signal(are_few ? state.arrivals : state.released);

  const arrival own = arrive(state, self.id == 0 ? top_bit - (self.groups - 1) : 1);
  // This test also keeps a GPU from polling before the group's own step is done.
  if (!own.is_last())
    while (((signal.load(std::memory_order_acquire) ^ own.before) & top_bit) == 0) ferry_device_leave_if_failed();
  else if (!are_few)
    signal.store(own.after, std::memory_order_release);
}

/// Takes the place of `meet` in a group, other than the first, that leaves for good. It cannot wait: the others may
/// flip the bit twice before it looks.
inline void depart(grid_state& state) {
  const arrival own = arrive(state, 1);
  if (own.is_last()) std::atomic_ref(state.released).store(own.after, std::memory_order_release);
}

} // namespace ferry::detail
