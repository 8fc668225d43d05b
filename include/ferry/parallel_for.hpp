#pragma once

#include <ferry/runtime/launch.hpp>

namespace ferry {

namespace detail {
template <std::size_t D, class Body> struct flat_kernel {
  Body& body;

  template <unsigned Axis> static std::size_t index() {
    return Axis < D ? launch_origin_along<Axis>() + ferry_device_global_id(Axis) : 0;
  }

  void operator()() const {
    const std::size_t x = index<0>(), y = index<1>(), z = index<2>();
    if (x < launch_size_along<0>() && (D < 2 || y < launch_size_along<1>()) && (D < 3 || z < launch_size_along<2>()))
      call_at<D>(body, z, y, x);
  }
};

template <launch_size Size> inline constexpr std::size_t dimensions = 1;
template <std::size_t D> inline constexpr std::size_t dimensions<extent<D>> = D;
} // namespace detail

/// Runs `body` on the device for each index of `size`, with one `std::size_t` for each dimension.
/// Returns when it is done if it uses a host range or writes a host object; otherwise it may return earlier.
template <launch_size Size, class Body> void parallel_for(queue& q, Size size, const options& settings, Body&& body) {
  detail::launch<detail::launch_kind::flat>(
      q, extent(size), settings, detail::flat_kernel<detail::dimensions<Size>, std::remove_reference_t<Body>>{body});
}
template <launch_size Size, class Body> void parallel_for(queue& q, Size size, Body&& body) {
  ferry::parallel_for(q, size, options{}, body);
}
template <launch_size Size, class Body> void parallel_for(Size size, const options& settings, Body&& body) {
  ferry::parallel_for(default_queue(), size, settings, body);
}
template <launch_size Size, class Body> void parallel_for(Size size, Body&& body) {
  ferry::parallel_for(default_queue(), size, options{}, body);
}

} // namespace ferry
