// How a group's items share an inner loop. Each pass of an item through it, for one index, is a turn.
#pragma once

#include <ferry/detail/collectives.hpp>
#include <ferry/extent.hpp>

namespace ferry::detail {

/// Calls `f` for the element that is `linear` in row-major order, in the item's turn number `turn`.
template <std::size_t D, class F>
decltype(auto) call_inner(F& f, extent<D> size, std::size_t linear, std::size_t turn) {
  const std::size_t row = D == 1 ? 0 : linear / size.x;
  return call_at<D>(f, ferry_device_inner_index(D == 3 ? row / size.y : 0, 2, size.z, turn),
                    ferry_device_inner_index(D == 3 ? row % size.y : row, 1, size.y, turn),
                    ferry_device_inner_index(D == 1 ? linear : linear % size.x, 0, size.x, turn));
}

/// Calls `f(linear, turn)` for this item's turns from `first` on. Only the last turn needs a test.
template <class F> void take_turns(std::size_t count, std::size_t first, F f) {
  const std::size_t items = ferry_device_local_size(0), me = ferry_device_local_id(0), whole = count / items;
  for (std::size_t turn = first; turn < whole; ++turn) f(turn * items + me, turn);
  if (whole >= first && me < count - whole * items) f(whole * items + me, whole);
}

/// The loop as one item runs it alone. Nested loops are what a CPU's vectoriser wants.
template <std::size_t D, class F> void run_alone(extent<D> size, F f) {
  for (std::size_t z = 0; z < size.z; ++z)
    for (std::size_t y = 0; y < size.y; ++y)
      for (std::size_t x = 0; x < size.x; ++x) f(z, y, x);
}

// The two functions below open and close the loop themselves, so their variables belong to each item.

template <std::size_t D, class F> void inner_for(extent<D> size, F& f) {
  ferry_device_inner_begin(size.count());
  if (ferry_device_single_item())
    run_alone(size, [&](std::size_t z, std::size_t y, std::size_t x) { call_at<D>(f, z, y, x); });
  else
    take_turns(size.count(), 0, [&](std::size_t linear, std::size_t turn) { call_inner(f, size, linear, turn); });
  ferry_device_inner_end();
}

template <std::size_t D, class T, class Op, class F> T inner_reduce(extent<D> size, const T& init, Op& op, F& f) {
  const std::size_t count = size.count();
  ferry_device_inner_begin(count);
  maybe<T> sum;
  sum.set(init);
  if (ferry_device_single_item()) {
    run_alone(size,
              [&](std::size_t z, std::size_t y, std::size_t x) { sum.set(op(sum.value, T(call_at<D>(f, z, y, x)))); });
  } else if (count != 0) {
    const std::size_t me = ferry_device_local_id(0);
    if (me < count) sum.set(T(call_inner(f, size, me, 0)));
    take_turns(count, 1, [&](std::size_t linear, std::size_t turn) {
      sum.set(op(sum.value, T(call_inner(f, size, linear, turn))));
    });
    const auto holders = static_cast<unsigned>(std::min<std::size_t>(count, ferry_device_local_size(0)));
    sum.set(op(init, fold_items(sum, holders, op)));
  }
  ferry_device_inner_end();
  return sum.value;
}

} // namespace ferry::detail
