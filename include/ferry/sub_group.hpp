#pragma once

#include <ferry/detail/collectives.hpp>

#include <bit>
#include <functional>

namespace ferry {

/// The items of a group that run in lock step: a warp on NVIDIA's GPUs, and one item where the driver has no such
/// thing. Some devices also have one item if another may fail on its way to an exchange. All items of a sub-group must
/// reach each call that exchanges values.
class sub_group {
public:
  /// The items in this sub-group. Only a group's last one can have fewer than `max_size()`.
  std::size_t size() const { return detail::ferry_device_sub_group_items(true); }
  std::size_t max_size() const { return detail::ferry_device_sub_group_size(true); }
  /// This sub-group's place in its group, and this item's place in its sub-group.
  std::size_t group_id() const { return detail::ferry_device_sub_group_id(true); }
  std::size_t local_id() const { return detail::ferry_device_lane_id(true); }

  /// The value of the item whose `local_id()` is `from`; this item's own if there is no such item.
  template <class T> T shuffle(const T& value, std::size_t from) const {
    detail::maybe<T> mine;
    mine.set(value);
    return detail::shuffle<true>(mine, static_cast<unsigned>(from < size() ? from : local_id())).value;
  }
  template <class T> T shuffle_down(const T& value, std::size_t by) const { return shuffle(value, local_id() + by); }
  template <class T> T shuffle_up(const T& value, std::size_t by) const { return shuffle(value, local_id() - by); }
  template <class T> T shuffle_xor(const T& value, std::size_t mask) const { return shuffle(value, local_id() ^ mask); }

  /// Bit `n` is the vote of the item whose `local_id()` is `n`.
  std::uint64_t ballot(bool vote) const {
    return detail::ferry_device_ballot(true, vote) & (~std::uint64_t{0} >> (64 - size()));
  }
  bool any(bool vote) const { return ballot(vote) != 0; }
  bool all(bool vote) const { return ballot(!vote) == 0; }

  /// The scans and `reduce` combine values in the order of the items, so `op` need only be associative.
  template <class T, class Op = std::plus<>> T inclusive_scan(const T& value, Op op = {}) const {
    detail::maybe<T> sum;
    sum.set(value);
    for (std::size_t step = 1; step < max_size(); step *= 2) {
      const T before = shuffle_up(sum.value, step);
      if (local_id() >= step) sum.set(op(before, sum.value));
    }
    return sum.value;
  }
  template <class T, class Op = std::plus<>>
  T exclusive_scan(const T& value, const std::type_identity_t<T>& init = {}, Op op = {}) const {
    const T before = shuffle_up(inclusive_scan(value, op), 1);
    return local_id() == 0 ? init : T(op(init, before));
  }
  template <class T, class Op = std::plus<>> T reduce(const T& value, Op op = {}) const {
    if (size() != max_size() || !std::has_single_bit(size())) return shuffle(inclusive_scan(value, op), size() - 1);
    // The same tree as the scan's last item has, which every item works out at once.
    detail::maybe<T> sum;
    sum.set(value);
    const auto lane = static_cast<unsigned>(local_id());
    for (unsigned step = 1; step < max_size(); step *= 2) {
      const detail::maybe<T> other = detail::shuffle<true>(sum, lane ^ step);
      sum.set((lane & step) != 0 ? op(other.value, sum.value) : op(sum.value, other.value));
    }
    return sum.value;
  }
};

} // namespace ferry
