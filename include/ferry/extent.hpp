#pragma once

#include <ferry/device.hpp>
#include <ferry/error.hpp>
#include <ferry/runtime/support/clock.hpp>

#include <concepts>
#include <cstddef>
#include <optional>

namespace ferry {

namespace detail {

template <class N>
concept count = std::is_integral_v<N> || (std::is_enum_v<N> && std::is_convertible_v<N, std::size_t>);

template <count N> constexpr std::size_t to_size(N n) {
  if constexpr (!std::is_unsigned_v<N>) {
    if (static_cast<long long>(n) < 0) {
      if (on_device()) ferry_device_fail("a size is negative");
      throw_negative_size(static_cast<long long>(n));
    }
  }
  return static_cast<std::size_t>(n);
}

} // namespace detail

/// A size in `D` dimensions: `extent{x}`, `extent{y, x}` or `extent{z, y, x}`. `x` varies fastest.
template <std::size_t D>
  requires(D >= 1 && D <= 3)
struct extent {
  std::size_t z = 1, y = 1, x = 1;

  constexpr extent(detail::count auto size_x)
    requires(D == 1)
      : x(detail::to_size(size_x)) {}
  constexpr extent(detail::count auto size_y, detail::count auto size_x)
    requires(D == 2)
      : y(detail::to_size(size_y)), x(detail::to_size(size_x)) {}
  constexpr extent(detail::count auto size_z, detail::count auto size_y, detail::count auto size_x)
    requires(D == 3)
      : z(detail::to_size(size_z)), y(detail::to_size(size_y)), x(detail::to_size(size_x)) {}

  constexpr std::size_t count() const { return z * y * x; }
  friend constexpr bool operator==(const extent&, const extent&) = default;
};

template <detail::count... N> extent(N...) -> extent<sizeof...(N)>;

/// An id in two or three dimensions. In two, `z` is 0 for an id and 1 for a size.
struct coordinates {
  std::size_t x, y, z;
  friend constexpr bool operator==(const coordinates&, const coordinates&) = default;
};

template <std::size_t D> using id = std::conditional_t<D == 1, std::size_t, coordinates>;

/// A count or an extent.
template <class Size>
concept launch_size = detail::count<Size> || requires(Size size) { []<std::size_t D>(extent<D>) {}(size); };

/// The size of a work-group: a count or an extent. 0 leaves the choice to the runtime.
struct group_shape {
  std::size_t x = 0, y = 1, z = 1;

  constexpr group_shape() = default;
  constexpr group_shape(detail::count auto items) : x(detail::to_size(items)) {}
  template <std::size_t D> constexpr group_shape(extent<D> size) : x(size.x), y(size.y), z(size.z) {}
  friend constexpr bool operator==(const group_shape&, const group_shape&) = default;
};

struct options {
  /// The physical size of a work-group. Axes that the launch lacks count towards its last one.
  group_shape group_size{};
  /// Cuts a launch into pieces of about this duration; zero cuts only to make way for `priority::high`. The default
  /// is 100 ms on a device with a watchdog, and otherwise zero.
  std::optional<std::chrono::microseconds> time_slice{};
};

namespace detail {

template <std::size_t D> constexpr id<D> make_id(std::size_t x, std::size_t y, std::size_t z) {
  if constexpr (D == 1)
    return x;
  else
    return {x, y, z};
}

/// Calls `f` with one index for each dimension, the slowest first.
template <std::size_t D, class F> constexpr decltype(auto) call_at(F& f, std::size_t z, std::size_t y, std::size_t x) {
  if constexpr (D == 1)
    return f(x);
  else if constexpr (D == 2)
    return f(y, x);
  else
    return f(z, y, x);
}

} // namespace detail
} // namespace ferry
