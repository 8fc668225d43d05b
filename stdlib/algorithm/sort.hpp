// Chooses a sort, and gives it its one spare copy of the data.
#pragma once

#include <ferry/stdlib/algorithm/merge_sort.hpp>
#include <ferry/stdlib/algorithm/radix_sort.hpp>

#include <functional>

namespace ferry::detail {

template <class T, class... Choices> inline constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);

template <class Key, class Value, class Less>
void sort(queue& q, const algorithm_plan& plan, std::span<Key> keys, std::span<Value> values, Less& less) {
  static_assert(!std::is_const_v<Key> && !std::is_const_v<Value>, "a range that is sorted must be writable");
  static_assert(std::is_trivially_copy_constructible_v<Key> && std::is_trivially_copy_constructible_v<Value>,
                "the elements of a sort must be trivially copyable; sort indices or pointers to them");
  if (keys.size() < 2) return;
  const traced_step step(q, "sort");
  const device_copy own_keys(q, keys);
  const device_copy own_values(q, values);
  const scratch<Key> spare_keys(q, keys.size());
  const scratch<Value> spare_values(q, values.size());
  const records<Key, Value> data{own_keys.elements(), own_values.elements()},
      spare{spare_keys.span(), spare_values.span()};

  constexpr bool ascends = is_one_of<std::remove_cv_t<Less>, std::less<>, std::less<Key>, std::ranges::less>;
  constexpr bool descends = is_one_of<std::remove_cv_t<Less>, std::greater<>, std::greater<Key>, std::ranges::greater>;
  records<Key, Value> result;
  if constexpr ((ascends || descends) && std::is_arithmetic_v<Key> && !std::is_same_v<Key, bool> && sizeof(Key) <= 8)
    result = radix_sort<descends>(q, plan, data, spare);
  else
    result = merge_sort(q, plan, data, spare, less);
  if (result.keys.data() != data.keys.data()) {
    ferry::copy(q, result.keys, data.keys);
    ferry::copy(q, result.values, data.values);
  }
  own_keys.write_back(keys.size());
  own_values.write_back(values.size());
  step.result("keys", keys);
  step.result("values", values);
}

} // namespace ferry::detail
