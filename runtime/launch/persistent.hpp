// How many groups to start for a persistent kernel, which finds out how many of them run at once.
#pragma once

#include <ferry/runtime/backend/device_info.hpp>
#include <ferry/runtime/support/basics.hpp>

#include <algorithm>

namespace ferry::detail {

/// Whether a group may wait for one that has started, and then see its writes.
inline bool groups_can_wait(const device_info& device) {
  return device.device_wide_order && !device.traits.cannot_wait;
}

/// `group_size` is 0 if the choice is free.
inline persistent_shape shape_for_persistent(const device_info& device, std::size_t group_size) {
  const device_limits& limits = device.limits;
  // A CPU runs a group's items one after another, so more of them only add barriers.
  if (group_size == 0) group_size = device.is_gpu ? std::min(gpu_group_size, limits.max_group_size) : 1;
  if (!groups_can_wait(device)) return {1, group_size, 0};
  // A poll takes a few nanoseconds on a CPU, where a thread may take milliseconds to wake. On a GPU it takes most of a
  // microsecond, and groups arrive several times faster.
  constexpr unsigned cpu_patience = 1U << 23, gpu_patience = 12;
  if (device.is_cpu) return {limits.compute_units, group_size, cpu_patience};
  // What one compute unit of a current GPU holds at most.
  constexpr std::size_t most_items = 2048, most_groups = 32, warp = 32;
  const std::size_t in_a_unit = std::clamp<std::size_t>(most_items / round_up(group_size, warp), 1, most_groups);
  return {limits.compute_units * in_a_unit, group_size, gpu_patience};
}

} // namespace ferry::detail
