#pragma once

#include <ferry/grid.hpp>
#include <ferry/stdlib/rounds.hpp>

namespace ferry {

namespace detail {
template <class Body> bool call_in_round(Body& body, std::size_t i, std::size_t round) {
  if constexpr (std::is_invocable_v<Body&, std::size_t, std::size_t>)
    return body(i, round);
  else
    return body(i);
}

/// Runs rounds for as long as the keeper's grid has its present size. Returns whether more are needed.
template <class Body> bool repeat_in_grid(round_keeper& keeper, std::size_t size, Body& body, std::size_t first) {
  const grid& g = keeper.members();
  // Not grid::parallel_for, whose barrier would be a second one in each round.
  const bool alone = g.group_size() == 1;
  // An item that is alone in its group takes a contiguous run; otherwise neighbours take neighbouring indices.
  const std::size_t length = size / g.size() + 1;
  const std::size_t step = alone ? 1 : g.size();
  const std::size_t begin = g.global_id() * (alone ? length : 1);
  const std::size_t end = alone ? std::min(begin + length, size) : size;
  bool again = true;
  for (; again && keeper.begin_round(); keeper.end_round()) {
    bool changed = false;
    for (std::size_t i = begin; i < end; i += step)
      changed |= call_in_round(body, ferry_device_inner_index(i, 0, size, 0), first + keeper.rounds());
    again = g.any(changed);
  }
  return again;
}

template <class Body>
round_progress repeat_persistently(queue& q, std::size_t size, const options& settings, Body& body, std::size_t first,
                                   const stint& plan) {
  const scratch<round_progress> memory(q, 1);
  launch_stint(q, settings, plan, [&body, size, first = changing(first), plan, result = memory.data()](grid g) {
    round_keeper keeper(g, plan);
    bool again = true;
    do again = repeat_in_grid(keeper, size, body, first);
    while (keeper.goes_on_with_fewer());
    if (g.global_id() == 0) *result = {keeper.rounds(), !again};
  });
  return read_back(q, memory.data());
}

template <class Body>
round_progress repeat_by_launches(queue& q, std::size_t size, const options& settings, Body& body, std::size_t first,
                                  std::uint32_t most) {
  // The latest round with a change, counted from 1, so that it is never cleared.
  const scratch<std::uint32_t> memory(q, 1);
  std::uint32_t* latest = memory.data();
  zero_bytes(q, {latest, sizeof *latest});
  for (std::uint32_t mark = 1; mark <= most; ++mark) {
    ferry::parallel_for(q, size, settings, [&body, latest, mark, round = first + mark - 1](std::size_t i) {
      const std::atomic_ref flag(*latest);
      if (call_in_round(body, i, round) && flag.load(std::memory_order_relaxed) != mark)
        flag.store(mark, std::memory_order_relaxed);
    });
    if (read_back(q, latest) != mark) return {mark, true};
  }
  return {most, false};
}
} // namespace detail

/// Runs `body(i)` or `body(i, round)` for each `i` below `size`, round after round, until it returns false for all.
/// A round sees all writes of earlier rounds. Waits, and returns the number of rounds, the last one included.
template <class Body>
std::size_t repeat(queue& q, detail::count auto size, const options& settings, round_mode mode, Body&& body) {
  const std::size_t count = detail::to_size(size);
  return detail::run_rounds(q, settings, mode, [&](round_mode chosen, std::size_t first, const detail::stint& plan) {
    return chosen == round_mode::persistent ? detail::repeat_persistently(q, count, settings, body, first, plan)
                                            : detail::repeat_by_launches(q, count, settings, body, first, plan.steps);
  });
}
template <class Body> std::size_t repeat(queue& q, detail::count auto size, const options& settings, Body&& body) {
  return ferry::repeat(q, size, settings, round_mode::fastest, body);
}
template <class Body> std::size_t repeat(queue& q, detail::count auto size, Body&& body) {
  return ferry::repeat(q, size, options{}, body);
}
template <class Body>
std::size_t repeat(detail::count auto size, const options& settings, round_mode mode, Body&& body) {
  return ferry::repeat(default_queue(), size, settings, mode, body);
}
template <class Body> std::size_t repeat(detail::count auto size, const options& settings, Body&& body) {
  return ferry::repeat(default_queue(), size, settings, body);
}
template <class Body> std::size_t repeat(detail::count auto size, Body&& body) {
  return ferry::repeat(default_queue(), size, options{}, body);
}

} // namespace ferry
