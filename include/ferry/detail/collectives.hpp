// Operations in which all items of a group, or of a sub-group, take part.
#pragma once

#include <ferry/detail/primitives.hpp>

#include <algorithm>
#include <new>
#include <type_traits>

namespace ferry::detail {

/// Room for a `T` that some items have and others lack. A reduction has no identity to give those.
template <class T> union maybe {
  static_assert(std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>,
                "values that pass between items must be trivially copyable");
  maybe() {}
  maybe(const maybe&) = default;
  maybe& operator=(const maybe&)
    requires std::is_trivially_copy_assignable_v<T>
  = default;
  /// A pair or a tuple has an assignment of its own, which must not see a value that is not there.
  maybe& operator=(const maybe& other)
    requires(!std::is_trivially_copy_assignable_v<T>)
  {
    __builtin_memmove(static_cast<void*>(this), static_cast<const void*>(&other), sizeof(maybe));
    return *this;
  }
  void set(const T& from) { new (&value) T(from); }
  T value;
};

/// An array that the items of a group share; each place that calls this has its own.
template <class T, std::size_t N = 1> T* group_array() {
  // The host cannot tell the places apart, but each passes a barrier before the next one but one.
  static char name;
  if (!ferry_device_on_device()) return static_cast<T*>(host_group_array(&name, N * sizeof(T), alignof(T), true));
  return static_cast<T*>(ferry_device_local_memory(N * sizeof(T), alignof(T)));
}

/// The value that the item in lane `from` has.
template <bool Everywhere, class T> maybe<T> shuffle(const maybe<T>& mine, unsigned from) {
  std::uint32_t words[(sizeof(T) + 3) / 4]{};
  __builtin_memcpy(words, static_cast<const void*>(&mine), sizeof(T));
  FERRY_DETAIL_UNROLL
  for (std::uint32_t& word : words) word = ferry_device_shuffle(Everywhere, word, from);
  maybe<T> result;
  __builtin_memcpy(static_cast<void*>(&result), words, sizeof(T));
  return result;
}

/// Combines the values of items 0 to `count - 1` of a one-dimensional group, always in the same order, and gives
/// every item the result. `count` is at least 1. A barrier must come before the next call from the same place.
template <class T, class Op> T fold_items(maybe<T> mine, unsigned count, Op& op) {
  unsigned me = ferry_device_local_id(0);
  bool holds = me < count;
  constexpr unsigned warp = 32, most_shuffled_bytes = 64;
  if (sizeof(T) <= most_shuffled_bytes && ferry_device_sub_group_size(false) == warp) {
    const unsigned lane = me % warp;
    FERRY_DETAIL_UNROLL
    for (unsigned step = warp / 2; step != 0; step /= 2) {
      const maybe<T> other = shuffle<false>(mine, lane ^ step);
      if (count % warp == 0 ? holds : holds && (me ^ step) < count) mine.set(op(mine.value, other.value));
    }
    holds = holds && lane == 0;
    me /= warp;
    count = (count + warp - 1) / warp;
  }

  constexpr unsigned slots = std::clamp<std::size_t>(2048 / sizeof(T), 1, 256);
  maybe<T>* shared = group_array<maybe<T>, slots>();
  if (holds && me < slots) shared[me] = mine;
  ferry_device_barrier();
  for (unsigned first = slots; first < count; first += slots) {
    if (holds && me - first < slots) shared[me - first].set(op(shared[me - first].value, mine.value));
    ferry_device_barrier();
  }
  count = std::min(count, slots);

  // Every item folds the last few values itself, which is cheaper than another barrier.
  constexpr unsigned few = 8;
  me = ferry_device_local_id(0);
  if (count > few) {
    if (me < few) {
      mine = shared[me];
      for (unsigned i = me + few; i < count; i += few) mine.set(op(mine.value, shared[i].value));
      shared[me] = mine;
    }
    ferry_device_barrier();
  }
  mine = shared[0];
  FERRY_DETAIL_UNROLL
  for (unsigned i = 1; i < few; ++i)
    if (i < count) mine.set(op(mine.value, shared[i].value));
  return mine.value;
}

} // namespace ferry::detail
