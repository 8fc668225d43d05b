#pragma once

#include <ferry/detail/launch.hpp>

namespace ferry {

namespace detail {
template <std::size_t D, class Body, bool HasOneItem = false> struct flat_kernel {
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

  /// Calls `run` for an item's indices in the coarse form: those `step` apart from `first` on, below `end`.
  /// Several indices for each item keep more loads in flight.
  template <class Run> static void run_coarse(std::size_t first, std::size_t step, std::size_t end, Run run) {
    if (first + (coarse_indices - 1) * step < end) {
      [&]<std::size_t... K>(std::index_sequence<K...>) {
        (run(first + K * step), ...);
      }(std::make_index_sequence<coarse_indices>{});
    } else {
      for (std::size_t i = first; i < end; i += step) run(i);
    }
  }

  void run_in_one_dimension() const {
    const auto run = [&](std::size_t x) { call_at<1>(body, 0, 0, x); };
    if (ferry_device_indices_per_item() == 1) {
      const std::size_t x = index<0>(ferry_device_global_id(0));
      if (is_inside(x)) run(x);
      return;
    }
    // Neighbouring items stay on neighbouring indices.
    const std::size_t items = ferry_device_local_size(0);
    const std::size_t group_start = ferry_device_group_id(0) * items * coarse_indices;
    run_coarse(index<0>(group_start + ferry_device_local_id(0)), items, launch_size_along<0>(), run);
  }

  void run_in_rows() const {
    // An item takes neighbouring rows, which can share their loads.
    const std::size_t x = index<0>(ferry_device_global_id(0));
    const std::size_t first_row = index<1>(ferry_device_global_id(1) * ferry_device_indices_per_item());
    const std::size_t z = index<2>(ferry_device_global_id(2));
    if (!is_inside(x) || (D == 3 && z >= launch_size_along<2>())) return;
    const auto run = [&](std::size_t y) { call_at<D>(body, z, y, x); };
    if (ferry_device_indices_per_item() != 1)
      run_coarse(first_row, 1, launch_size_along<1>(), run);
    else if (first_row < launch_size_along<1>())
      run(first_row);
  }

  void operator()() const {
    if constexpr (HasOneItem) ferry_device_only_item();
    if constexpr (D == 1)
      run_in_one_dimension();
    else
      run_in_rows();
  }
};

template <launch_size Size> inline constexpr std::size_t dimensions = 1;
template <std::size_t D> inline constexpr std::size_t dimensions<extent<D>> = D;

template <launch_size Size> constexpr bool is_one_item(Size size) {
  const extent shape(size);
  return shape.x == 1 && shape.y == 1 && shape.z == 1;
}

template <launch_size Size, class Body> void launch_one_item(queue& q, Size size, const options& settings, Body& body) {
  detail::launch<launch_kind::flat>(q, extent(size), settings, flat_kernel<dimensions<Size>, Body, true>{body});
}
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

#if __has_attribute(enable_if)
// The same four for the constant size 1. Such a launch has nothing in parallel, so its body may update what it
// captures, which is a compile error in any other.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgcc-compat"
#define FERRY_IF_ONE_ITEM __attribute__((enable_if(detail::is_one_item(size), "")))
template <launch_size Size, class Body>
void parallel_for(queue& q, Size size, const options& settings, Body&& body) FERRY_IF_ONE_ITEM {
  detail::launch_one_item(q, size, settings, body);
}
template <launch_size Size, class Body> void parallel_for(queue& q, Size size, Body&& body) FERRY_IF_ONE_ITEM {
  detail::launch_one_item(q, size, options{}, body);
}
template <launch_size Size, class Body>
void parallel_for(Size size, const options& settings, Body&& body) FERRY_IF_ONE_ITEM {
  detail::launch_one_item(default_queue(), size, settings, body);
}
template <launch_size Size, class Body> void parallel_for(Size size, Body&& body) FERRY_IF_ONE_ITEM {
  detail::launch_one_item(default_queue(), size, options{}, body);
}
#undef FERRY_IF_ONE_ITEM
#pragma clang diagnostic pop
#endif

} // namespace ferry
