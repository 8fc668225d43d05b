#pragma once

#include <ferry/runtime/launch.hpp>

namespace ferry {

namespace detail {
template <std::size_t D, class Body> struct flat_kernel {
  Body& body;

  template <unsigned Axis> static std::size_t index(std::size_t in_piece) {
    return Axis < D ? ferry_device_flat_index(launch_origin_along<Axis>() + in_piece) : 0;
  }

  /// The first test is the same for a whole group, and a variant often knows its answer.
  static bool is_inside(std::size_t x) {
    const std::size_t group_end = (ferry_device_group_id(0) + std::size_t{1}) * ferry_device_local_size(0);
    const bool is_whole = ferry_device_indices_per_item() == 1 &&
                          launch_origin_along<0>() + group_end <= ferry_device_launch_value(launch_untested);
    return is_whole || x < launch_size_along<0>();
  }

  void operator()() const {
    // Several indices for each item keep more loads in flight. Neighbouring items stay on neighbouring indices, and an
    // item's neighbouring rows can share their loads.
    const std::size_t each = ferry_device_indices_per_item(), step = D == 1 ? ferry_device_local_size(0) : 1;
    const std::size_t x =
        index<0>(D == 1 && each > 1 ? ferry_device_group_id(0) * step * each + ferry_device_local_id(0)
                                    : ferry_device_global_id(0));
    const std::size_t y = index<1>(ferry_device_global_id(1) * each), z = index<2>(ferry_device_global_id(2));
    if (D > 1 && (!is_inside(x) || (D > 2 && z >= launch_size_along<2>()))) return;
    const std::size_t first = D == 1 ? x : y, end = launch_size_along<(D > 1)>();
    const auto run = [&](std::size_t i) { call_at<D>(body, z, i, D == 1 ? i : x); };
    if (ferry_device_indices_per_item() == 1) {
      if (D == 1 ? is_inside(x) : first < end) run(first);
    } else if (first + (coarse_indices - 1) * step < end) {
      [&]<std::size_t... K>(std::index_sequence<K...>) {
        (run(first + K * step), ...);
      }(std::make_index_sequence<coarse_indices>{});
    } else {
      for (std::size_t i = first; i < end; i += step) run(i);
    }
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
