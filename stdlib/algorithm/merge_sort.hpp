// A stable sort for any comparator. Each item writes an equal share of every pass, and finds where its share starts in
// the two runs by bisection.
#pragma once

#include <ferry/stdlib/algorithm/plan.hpp>
#include <ferry/stdlib/algorithm/records.hpp>

namespace ferry::detail {

/// Writes places `first` to `last` of the merge of the runs that meet at `middle`.
template <class Key, class Value, class Less>
void merge_share(const records<Key, Value>& from, const records<Key, Value>& to, std::size_t begin, std::size_t middle,
                 std::size_t end, std::size_t first, std::size_t last, Less& less) {
  Key* keys = from.keys.data();
  // The next elements of the runs are `left` and `first + middle - left`.
  std::size_t left = first - begin > end - middle ? first - (end - middle) : begin;
  for (std::size_t high = std::min(first, middle); left < high;) {
    const std::size_t probe = (left + high) / 2;
    if (less(keys[first + middle - probe - 1], keys[probe]))
      high = probe;
    else
      left = probe + 1;
  }
  std::size_t right = first + middle - left, at = first;
  for (; at < last && left < middle && right < end; ++at) {
    const bool takes_right = static_cast<bool>(less(keys[right], keys[left]));
    to.assign(at, from, takes_right ? right : left);
    right += takes_right;
    left += !takes_right;
  }
  // At most one run has elements left.
  std::size_t rest = left < middle ? left : right;
  for (; at < last; ++at) {
    to.assign(at, from, rest);
    ++rest;
  }
}

/// Returns whichever of the two holds the result.
template <class Key, class Value, class Less>
records<Key, Value> merge_sort(queue& q, const algorithm_plan& plan, records<Key, Value> data,
                               records<Key, Value> spare, Less& less) {
  // Short shares keep a GPU's neighbouring items in the same cache lines.
  const std::size_t share = plan.tiles ? 8 : parts(plan, data.size()).length;
  const options settings = plan.tiles ? options{} : plan.part_settings;
  for (std::size_t run = 1; run < data.size(); run *= 2) {
    ferry::parallel_for(q, (data.size() - 1) / share + 1, settings, [&less, data, spare, run, share](std::size_t i) {
      const std::size_t size = data.size(), last = std::min((i + 1) * share, size);
      for (std::size_t first = i * share; first < last;) {
        const std::size_t begin = first & ~(2 * run - 1), end = std::min(begin + 2 * run, size);
        merge_share(data, spare, begin, std::min(begin + run, size), end, first, std::min(last, end), less);
        first = end;
      }
    });
    std::swap(data, spare);
  }
  return data;
}

} // namespace ferry::detail
