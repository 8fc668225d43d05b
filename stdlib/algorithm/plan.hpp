// How an algorithm of several steps uses a device.
#pragma once

#include <ferry/copy.hpp>
#include <ferry/detail/step.hpp>
#include <ferry/item.hpp>
#include <ferry/stdlib/algorithm/sequence.hpp>

namespace ferry::detail {

/// The items in a group that works on a tile. A radix sort needs one for each digit.
inline constexpr unsigned tile_items = 256;

struct algorithm_plan {
  /// Wide groups take tiles in one pass, and wait for earlier tiles. Otherwise single items take long parts.
  bool tiles;
  std::size_t most_parts, shortest_part;
  options part_settings;
  /// If not 0, a scan takes one pass, in parts of so many bytes: they stay in a core's cache, and wait for earlier
  /// ones.
  std::size_t cached_bytes = 0;

  static algorithm_plan of(const queue& q) {
    const device on = q.device();
    const device_limits& limits = on.limits();
    const bool can_chain = groups_can_wait(q) && on.features().atomics64;
    if (!on.is_gpu()) return {false, 4 * limits.compute_units, 4096, {.group_size = 1}, can_chain ? 128U << 10 : 0};
    return {can_chain && on.features().sub_groups && limits.max_group_size >= tile_items &&
                limits.local_memory >= (32U << 10),
            128 * limits.compute_units,
            1024,
            {.group_size = std::min<std::size_t>(32, limits.max_group_size)}};
  }
};

/// `total` elements, at least one, cut into parts of which none is empty.
struct parts {
  std::size_t total, length, count;

  parts(const algorithm_plan& plan, std::size_t total)
      : total(total), length(std::max((total - 1) / plan.most_parts + 1, plan.shortest_part)),
        count((total - 1) / length + 1) {}
  std::size_t begin(std::size_t part) const { return part * length; }
  std::size_t end(std::size_t part) const { return std::min(total, (part + 1) * length); }
};

enum class contents : unsigned char { needed, overwritten };

/// A sequence as the launches of one algorithm see it.
template <class Sequence> class device_copy {
public:
  device_copy(queue&, const Sequence& all, contents = contents::needed) : all_(all) {}

  const Sequence& elements() const { return all_; }
  void write_back(std::size_t) const {}

private:
  Sequence all_;
};

/// A span's host elements cross the bus once, not with every launch.
template <plain T> class device_copy<std::span<T>> {
public:
  device_copy(queue& q, std::span<T> range, contents use = contents::needed)
      : queue_(q), range_(range), copy_(q, is_used_in_place(q, range) ? 0 : range.size()) {
    if (is_copy() && use == contents::needed) ferry::copy(q, range, copy_.span());
  }

  std::span<T> elements() const { return is_copy() ? copy_.span() : range_; }
  void write_back(std::size_t count) const {
    // The wait reports a kernel's failure before the user's elements change.
    if (!is_copy()) return;
    queue_.wait();
    ferry::copy(queue_, copy_.span().first(count), range_);
  }

private:
  static bool is_used_in_place(const queue& q, std::span<T> range) {
    const void* const first = static_cast<const void*>(range.data());
    return is_device_memory(first) || q.device().features().shares_host_memory ||
           stays_on_device(access::state(q), {first, range.size_bytes()});
  }
  bool is_copy() const { return !copy_.span().empty(); }

  queue& queue_;
  std::span<T> range_;
  scratch<std::remove_const_t<T>> copy_;
};

template <class A, class B> bool overlap(std::span<A> a, std::span<B> b) {
  const auto first = reinterpret_cast<std::uintptr_t>(a.data()), second = reinterpret_cast<std::uintptr_t>(b.data());
  return std::max(first, second) < std::min(first + a.size_bytes(), second + b.size_bytes());
}

/// For `ferry compare`, which only takes elements that lie in a row.
template <class Sequence>
void note_result(const traced_step& step, const char* role, const Sequence& all, std::size_t count) {
  if constexpr (is_span<Sequence>) step.result(role, all.first(count));
}

} // namespace ferry::detail
