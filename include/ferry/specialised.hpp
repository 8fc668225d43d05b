#pragma once

#include <type_traits>

namespace ferry {

/// An integer that kernels get as a constant, from their first launch. Each value costs a build; after 32 builds of
/// one kernel, further values are ordinary arguments. Ferry finds the steady integers of a hot kernel without this.
template <class T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
class specialised {
public:
  constexpr specialised(T value = {}) : value_(value) {}
  constexpr operator T() const { return value_; }
  constexpr T get() const { return value_; }

private:
  T value_;
};

} // namespace ferry
