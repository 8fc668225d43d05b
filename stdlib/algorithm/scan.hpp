// Inclusive and exclusive scans. Sums are of type T, and values meet in their order.
#pragma once

#include <ferry/reduce.hpp>
#include <ferry/stdlib/algorithm/tiles.hpp>

namespace ferry::detail {

/// Stands for the initial value that an inclusive scan lacks.
using inclusive = no_init;

template <class T, class Iterator> T value_at(Iterator from, std::size_t i) { return T(*(from + i)); }

/// Scans `from[0]` to `from[count - 1]`, at least one element, after a sum that is `before` if `has_before`.
template <class Init, class T, class In, class Out, class Op>
void scan_run(In from, Out to, std::size_t count, maybe<T> before, bool has_before, Op& op) {
  if constexpr (std::is_same_v<Init, inclusive>) {
    T sum = has_before ? T(op(before.value, value_at<T>(from, 0))) : value_at<T>(from, 0);
    *to = sum;
    for (std::size_t i = 1; i < count; ++i) {
      sum = op(sum, value_at<T>(from, i));
      *(to + i) = sum;
    }
  } else {
    for (std::size_t i = 0; i < count; ++i) {
      const T next = value_at<T>(from, i);
      *(to + i) = before.value;
      before.set(op(before.value, next));
    }
  }
}

template <class T, class In, class Op> T sum_run(In from, std::size_t count, Op& op) {
  T sum = value_at<T>(from, 0);
  for (std::size_t i = 1; i < count; ++i) sum = op(sum, value_at<T>(from, i));
  return sum;
}

/// `sum_run` for a long run. A CPU core fetches a quarter more from four distant streams than from one.
template <class T, class In, class Op> T sum_long_run(In from, std::size_t count, Op& op) {
  const std::size_t gap = count / 4;
  if (gap == 0) return sum_run<T>(from, count, op);
  T a = value_at<T>(from, 0), b = value_at<T>(from, gap), c = value_at<T>(from, 2 * gap),
    d = value_at<T>(from, 3 * gap);
  for (std::size_t i = 1; i < gap; ++i) {
    a = op(a, value_at<T>(from, i));
    b = op(b, value_at<T>(from, gap + i));
    c = op(c, value_at<T>(from, 2 * gap + i));
    d = op(d, value_at<T>(from, 3 * gap + i));
  }
  for (std::size_t i = 4 * gap; i < count; ++i) d = op(d, value_at<T>(from, i));
  return op(T(op(a, b)), T(op(c, d)));
}

template <class T, class In, class Out, class Init, class Op>
void scan_cached_parts(queue& q, const algorithm_plan& plan, In in, Out out, const Init& init, Op& op) {
  const std::size_t length = std::max<std::size_t>(plan.cached_bytes / sizeof(value_of<In>), 1),
                    count = (in.size() - 1) / length + 1;
  const tile_chain<T> chain(q, count);
  ferry::parallel_for(
      q, count, plan.part_settings, [=, &op, status = chain.status(), tickets = chain.tickets()](std::size_t) {
        // Every earlier part has been started, so waiting for it is safe.
        const std::size_t part = std::atomic_ref(*tickets.data()).fetch_add(1, std::memory_order_relaxed);
        const std::size_t first = part * length, size = std::min(length, in.size() - first);
        constexpr bool has_init = !std::is_same_v<Init, inclusive>;
        const T sum = sum_long_run<T>(at(in, first), size, op);
        maybe<T> before;
        if constexpr (has_init) before.set(init);
        while (part != 0 && status[part - 1].peek(before) != tile_finished) ferry_device_leave_if_failed();
        status[part].publish(tile_finished, has_init || part != 0 ? T(op(before.value, sum)) : sum);
        scan_run<Init>(at(in, first), at(out, first), size, before, part != 0, op);
      });
}

template <class T, class In, class Out, class Init, class Op>
void scan_parts(queue& q, const algorithm_plan& plan, In in, Out out, const Init& init, Op& op) {
  const parts work(plan, in.size());
  const scratch<maybe<T>> memory(q, work.count);
  const std::span sums = memory.span();
  ferry::parallel_for(q, work.count - 1, plan.part_settings, [&op, in, sums, work](std::size_t part) {
    sums[part + 1].set(sum_run<T>(at(in, work.begin(part)), work.length, op));
  });
  constexpr bool has_init = !std::is_same_v<Init, inclusive>;
  if (has_init || work.count > 2)
    ferry::parallel_for(q, 1, [=, &op](std::size_t) {
      if constexpr (has_init) sums[0].set(init);
      // Without an initial value, nothing comes before part 0, and `sums[1]` is complete.
      constexpr std::size_t first_incomplete = has_init ? 1 : 2;
      for (std::size_t i = first_incomplete; i < sums.size(); ++i) sums[i].set(op(sums[i - 1].value, sums[i].value));
    });
  ferry::parallel_for(q, work.count, plan.part_settings, [&op, in, out, sums, work](std::size_t part) {
    const std::size_t first = work.begin(part);
    scan_run<Init>(at(in, first), at(out, first), work.end(part) - first, sums[part], part != 0, op);
  });
}

/// The elements of each item. An odd number keeps the items on different banks of local memory.
template <class T> inline constexpr unsigned scan_run_length = (std::min<unsigned>(108 / sizeof(T), 27) - 1) | 1;

template <class T, unsigned Run = scan_run_length<T>, class In, class Out, class Init, class Op>
void scan_tiles(queue& q, In in, Out out, const Init& init, Op& op) {
  static constexpr unsigned tile_size = tile_items * Run;
  const std::size_t tiles = (in.size() - 1) / tile_size + 1;
  const tile_chain<T> chain(q, tiles);
  ferry::parallel_items(q, tiles, tile_items, [=, &op, status = chain.status(), tickets = chain.tickets()](item<1> it) {
    const std::uint32_t tile = take_tile(it, *tickets.data());
    const std::size_t start = std::size_t{tile} * tile_size;
    const auto size = static_cast<unsigned>(std::min<std::size_t>(in.size() - start, tile_size));
    const auto me = static_cast<unsigned>(it.local_id());
    T* shared = group_array<T, tile_size>();
    if (size == tile_size) {
      auto from = at(in, start + me);
      maybe<T> values[Run];
      FERRY_DETAIL_UNROLL
      for (unsigned k = 0; k < Run; ++k) values[k].set(value_at<T>(from, k * tile_items));
      FERRY_DETAIL_UNROLL
      for (unsigned k = 0; k < Run; ++k) shared[k * tile_items + me] = values[k].value;
    } else {
      for (unsigned i = me; i < size; i += tile_items) shared[i] = T(*at(in, start + i));
    }
    it.barrier();

    // `op` never sees a value that is not the user's: items past the end take no part.
    T* run = shared + me * Run;
    const bool is_whole = (me + 1) * Run <= size, has_run = me * Run < size;
    maybe<T> sum;
    sum.set(is_whole ? sum_run<T>(run, Run, op) : shared[0]);
    const sub_group lanes = it.sub_group();
    const auto width = static_cast<unsigned>(lanes.max_size()), lane = static_cast<unsigned>(lanes.local_id());
    for (unsigned step = 1; step < width; step *= 2) {
      const maybe<T> earlier = shuffle<true>(sum, (lane - step) % width);
      if (lane >= step && is_whole) sum.set(op(earlier.value, sum.value));
    }
    // Only the last tile is ever short, and nothing uses its total.
    const unsigned whole_sub_groups = size / Run / width;
    const sums_in_group<T> sums = sum_sub_groups(it, sum.value, whole_sub_groups, op);
    const maybe<T> earlier_tiles = chain_tile(it, status.data(), tile, sums.total.value, op);
    const maybe<T> earlier_lanes = shuffle<true>(sum, (lane - 1) % width);

    maybe<T> before;
    bool has_before = false;
    const auto add = [&](const T& value) {
      before.set(has_before ? T(op(before.value, value)) : value);
      has_before = true;
    };
    if (has_run) {
      if constexpr (!std::is_same_v<Init, inclusive>) add(init);
      if (tile != 0) add(earlier_tiles.value);
      if (me >= width) add(me / width < whole_sub_groups ? sums.before.value : sums.total.value);
      if (lane != 0) add(earlier_lanes.value);
      if (is_whole)
        scan_run<Init>(run, run, Run, before, has_before, op);
      else
        scan_run<Init>(run, run, size - me * Run, before, has_before, op);
    }
    it.barrier();

    auto to = at(out, start + me);
    FERRY_DETAIL_UNROLL
    for (unsigned k = 0; k < Run; ++k)
      if (k * tile_items + me < size) *(to + k * tile_items) = shared[k * tile_items + me];
  });
}

/// `in` and `out` are sequences of one size.
template <class T, class In, class Out, class Init, class Op>
void scan(queue& q, const algorithm_plan& plan, In in, Out out, const Init& init, Op& op) {
  if (in.size() == 0) return;
  const traced_step step(q, "scan");
  const device_copy from(q, in);
  const device_copy to(q, out, contents::overwritten);
  constexpr bool fits_a_tile = sizeof(T) <= 24;
  if constexpr (fits_a_tile)
    if (plan.tiles) scan_tiles<T>(q, from.elements(), to.elements(), init, op);
  if (plan.cached_bytes != 0)
    scan_cached_parts<T>(q, plan, from.elements(), to.elements(), init, op);
  else if (!fits_a_tile || !plan.tiles)
    scan_parts<T>(q, plan, from.elements(), to.elements(), init, op);
  to.write_back(in.size());
  note_result(step, "out", out, in.size());
}

} // namespace ferry::detail
