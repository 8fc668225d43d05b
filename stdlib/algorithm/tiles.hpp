// What the single-pass algorithms share: tickets, sums within a group, and the look back over earlier tiles
// (Merrill and Garland, "Single-pass Parallel Prefix Scan with Decoupled Look-back", 2016).
// All of it works with sub-groups of any size.
#pragma once

#include <ferry/stdlib/algorithm/plan.hpp>

namespace ferry::detail {

/// Every earlier tile belongs to a group that has started, so waiting for it is safe. Includes a barrier.
inline std::uint32_t take_tile(const item<1>& it, std::uint32_t& tickets) {
  std::uint32_t* tile = group_array<std::uint32_t>();
  if (it.local_id() == 0) *tile = std::atomic_ref(tickets).fetch_add(1, std::memory_order_relaxed);
  it.barrier();
  return *tile;
}

template <class T> struct sums_in_group {
  maybe<T> before; ///< Of the earlier sub-groups; the first has none.
  maybe<T> total;
};

/// Combines the values of each sub-group's last item, among the first `count` sub-groups. Includes a barrier.
template <class T, class Op> sums_in_group<T> sum_sub_groups(const item<1>& it, T value, unsigned count, Op& op) {
  const sub_group lanes = it.sub_group();
  maybe<T>* shared = group_array<maybe<T>, tile_items>();
  if (lanes.local_id() == lanes.max_size() - 1) shared[lanes.group_id()].set(value);
  it.barrier();
  sums_in_group<T> sums{shared[0], shared[0]};
  for (unsigned i = 1; i < count; ++i) {
    if (i == lanes.group_id()) sums.before = sums.total;
    sums.total.set(op(sums.total.value, shared[i].value));
  }
  return sums;
}

enum tile_progress : std::uint32_t { tile_begun, tile_summed, tile_finished };

/// What a tile tells later ones: first its own sum, and then the sum of all up to its end. It starts as zeros.
template <class T, bool Packed = sizeof(T) <= 4> class tile_status {
public:
  void publish(tile_progress progress, const T& sum) {
    sums_[progress - tile_summed].set(sum);
    std::atomic_ref(progress_).store(progress, std::memory_order_release);
  }
  tile_progress peek(maybe<T>& sum) {
    const std::uint32_t progress = std::atomic_ref(progress_).load(std::memory_order_acquire);
    if (progress != tile_begun) sum = sums_[progress - tile_summed];
    return static_cast<tile_progress>(progress);
  }

private:
  std::uint32_t progress_;
  maybe<T> sums_[2];
};

/// One word holds both the sum and the progress, so no fence is needed.
template <class T> class tile_status<T, true> {
public:
  void publish(tile_progress progress, const T& sum) {
    std::uint32_t bits = 0;
    __builtin_memcpy(&bits, static_cast<const void*>(&sum), sizeof sum);
    std::atomic_ref(word_).store(std::uint64_t{progress} << 32 | bits, std::memory_order_relaxed);
  }
  tile_progress peek(maybe<T>& sum) {
    const std::uint64_t word = std::atomic_ref(word_).load(std::memory_order_relaxed);
    const auto bits = static_cast<std::uint32_t>(word);
    __builtin_memcpy(static_cast<void*>(&sum), &bits, sizeof(T));
    return static_cast<tile_progress>(word >> 32);
  }

private:
  std::uint64_t word_;
};

/// The sum of all tiles before `tile`, which is not the first. One whole sub-group calls it.
template <class T, class Op> T look_back(sub_group lanes, tile_status<T>* status, std::uint32_t tile, Op& op) {
  const auto width = static_cast<unsigned>(lanes.max_size()), lane = static_cast<unsigned>(lanes.local_id());
  maybe<T> sum;
  for (std::uint32_t end = tile;; end -= width) {
    // The lanes watch the tiles up to `end` in order. The first tile is never merely summed.
    maybe<T> seen;
    tile_progress progress = tile_begun;
    for (;;) {
      progress = status[end + lane < width ? 0 : end + lane - width].peek(seen);
      if (!lanes.any(progress == tile_begun)) break;
      ferry_device_leave_if_failed();
    }
    const std::uint64_t finished = lanes.ballot(progress == tile_finished);
    const unsigned first = std::bit_width(finished | 1) - 1;
    for (unsigned step = 1; step < width; step *= 2) {
      const maybe<T> earlier = shuffle<true>(seen, (lane - step) % width);
      if (lane >= first + step) seen.set(op(earlier.value, seen.value));
    }
    seen = shuffle<true>(seen, width - 1);
    sum.set(end == tile ? seen.value : T(op(seen.value, sum.value)));
    if (finished != 0) return sum.value;
  }
}

/// Publishes a tile's sum, and gives all its items the sum of the earlier tiles, if any. Includes a barrier.
template <class T, class Op>
maybe<T> chain_tile(const item<1>& it, tile_status<T>* status, std::uint32_t tile, const T& total, Op& op) {
  maybe<T>* before = group_array<maybe<T>>();
  if (it.local_id() == 0) status[tile].publish(tile == 0 ? tile_finished : tile_summed, total);
  if (tile != 0 && it.sub_group().group_id() == 0) {
    const T sum = look_back(it.sub_group(), status, tile, op);
    if (it.local_id() == 0) {
      status[tile].publish(tile_finished, T(op(sum, total)));
      before->set(sum);
    }
  }
  it.barrier();
  return *before;
}

/// The zeroed state of one pass over tiles.
template <class T> class tile_chain {
public:
  tile_chain(queue& q, std::size_t tiles) : memory_(q, tiles + ticket_slots, zeroed{}) {}
  std::span<tile_status<T>> status() const { return memory_.span().subspan(ticket_slots); }
  std::span<std::uint32_t> tickets() const { return {reinterpret_cast<std::uint32_t*>(memory_.span().data()), 1}; }

private:
  static constexpr std::size_t ticket_slots = 16; ///< A cache line or more.
  scratch<tile_status<T>> memory_;
};

} // namespace ferry::detail
