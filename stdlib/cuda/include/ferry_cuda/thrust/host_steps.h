// All of Thrust's algorithms are made of four steps: each, fold, scan and sort. These are the serial ones, which also
// run inside a kernel. device_steps.h has the same for the device.
#pragma once

#include <ferry_cuda/thrust/iterators.h>

#include <algorithm>
#include <vector>

namespace thrust {
namespace detail {

struct policy {};

struct host_policy : policy {
  /// Room for elements, which are assigned before they are read.
  template <class T> class temporary {
  public:
    FERRY_THRUST explicit temporary(size_t count) : data_(new T[count]) {}
    temporary(const temporary&) = delete;
    FERRY_THRUST ~temporary() { delete[] data_; }
    FERRY_THRUST T* data() const { return data_; }

  private:
    T* data_;
  };

  template <class T> static FERRY_THRUST T read(const T* element) { return *element; }

  template <class F> static FERRY_THRUST void each(size_t count, F f) {
    for (size_t i = 0; i < count; ++i) f(i);
  }

  /// Calls `put` with the sum of `at(i)` for each `i` below `count`, which is at least 1.
  template <class T, class At, class Op, class Put> static FERRY_THRUST void fold(size_t count, At at, Op op, Put put) {
    T sum = at(0);
    for (size_t i = 1; i < count; ++i) sum = op(sum, T(at(i)));
    put(sum);
  }

  /// Calls `put(i, before, through)` with the sums without and with `at(i)`; `before` means nothing at 0.
  template <class T, class At, class Op, class Put> static FERRY_THRUST void scan(size_t count, At at, Op op, Put put) {
    if (count == 0) return;
    T through = at(0);
    put(0, through, through);
    for (size_t i = 1; i < count; ++i) {
      const T before = through;
      through = op(through, T(at(i)));
      put(i, before, through);
    }
  }

  /// A stable sort. `values` may be `no_values`.
  template <class Keys, class Values, class Less>
  static FERRY_THRUST void sort(size_t count, Keys keys, Values values, Less less) {
    using record = pair<value_of<Keys>, value_of<Values>>;
#ifdef __CUDA_ARCH__
    for (size_t i = 1; i < count; ++i) {
      const record own(keys[i], values[i]);
      size_t at = i;
      for (; at != 0 && less(own.first, value_of<Keys>(keys[at - 1])); --at)
        keys[at] = keys[at - 1], values[at] = values[at - 1];
      keys[at] = own.first, values[at] = own.second;
    }
#else
    std::vector<record> all;
    for (size_t i = 0; i < count; ++i) all.emplace_back(keys[i], values[i]);
    std::stable_sort(all.begin(), all.end(), [&](const record& a, const record& b) { return less(a.first, b.first); });
    for (size_t i = 0; i < count; ++i) keys[i] = all[i].first, values[i] = all[i].second;
#endif
  }
};

using no_values = discard_iterator<>;

/// The first index below `count` at which `is_before` does not hold. It holds for all up to there, and for none after.
template <class F> FERRY_THRUST size_t partition_point(size_t count, F is_before) {
  size_t low = 0;
  while (low < count) {
    const size_t middle = low + (count - low) / 2;
    if (is_before(middle))
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}

} // namespace detail

constexpr detail::host_policy host{}, seq{};

} // namespace thrust
