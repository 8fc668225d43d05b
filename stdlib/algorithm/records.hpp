#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

namespace ferry::detail {

struct no_value {};
template <class Value> inline constexpr bool has_values = !std::is_same_v<Value, no_value>;

/// Keys, and the values that move with them, if any.
template <class Key, class Value> struct records {
  std::span<Key> keys;
  std::span<Value> values;

  std::size_t size() const { return keys.size(); }
  void assign(std::size_t to, const records& source, std::size_t from) const {
    keys.data()[to] = source.keys.data()[from];
    if constexpr (has_values<Value>) values.data()[to] = source.values.data()[from];
  }
};

} // namespace ferry::detail
