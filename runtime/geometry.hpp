// Chooses the size of work-groups, and cuts a launch into pieces that every driver takes.
#pragma once

#include <ferry/runtime/queue_state.hpp>

namespace ferry::detail {

inline std::size_t product(const triple& t) { return t[0] * t[1] * t[2]; }
inline double real_product(const triple& t) {
  const auto x = static_cast<double>(t[0]);
  return t[1] == 1 && t[2] == 1 ? x : x * static_cast<double>(t[1]) * static_cast<double>(t[2]);
}
inline std::size_t divide_up(std::size_t n, std::size_t by) { return by == 1 ? n : n / by + (n % by != 0); }

/// Enough warps to hide latency, and few enough items to leave each all its registers.
inline constexpr std::size_t gpu_group_size = 256;

/// The widest group that suits the device, for a kernel that leaves the choice open.
inline std::size_t widest_group(const device_state& device, const form& code, std::size_t kernel_limit) {
  // A CPU driver pays for each group, but keeps all its items' variables on one thread's stack.
  constexpr std::size_t cpu_group_size = 1024, stack_share = std::size_t{512} << 10;
  const std::size_t wanted = device.is_cpu
                                 ? std::clamp<std::size_t>(stack_share / (code.private_bytes + 1), 1, cpu_group_size)
                                 : gpu_group_size;
  return std::bit_floor(std::min({wanted, kernel_limit, device.max_group_shape[0]}));
}

inline triple flat_group_shape(const device_state& device, const form& code, const triple& size, std::size_t items) {
  // Every core should get several groups. Few sizes are used, as some drivers compile again for each.
  if (device.is_cpu) {
    const double share = real_product(size) / static_cast<double>(4 * device.limits.compute_units);
    // Handing a group to another core takes a microsecond or two, as long as hundreds of light items.
    const std::size_t few = code.is_light ? 256 : share >= 16 ? 16 : 1;
    if (share < static_cast<double>(items)) items = std::min(items, few);
  }
  if (size[1] == 1 && size[2] == 1) return {items, 1, 1};
  triple shape{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // Narrower, while more than an eighth of each row would be idle.
    const std::size_t narrowest = axis == 0 && size[0] >= 32 ? 32 : 1;
    std::size_t width = std::bit_floor(std::min(items, device.max_group_shape[axis]));
    while (width > narrowest && (width - 1 - (size[axis] - 1) % width) * 8 > size[axis]) width /= 2;
    shape[axis] = width;
    items /= width;
  }
  return shape;
}

/// Whether a flat launch should give each item several turns: a quarter of the items must still fill a GPU twice.
inline bool turns_pay(const device_state& device, const triple& size, std::size_t axis) {
  constexpr std::size_t items_in_a_unit = 2048, least_rows = 8 * coarse_indices;
  return device.is_gpu && size[axis] >= least_rows &&
         real_product(size) >= static_cast<double>(2 * coarse_indices * items_in_a_unit * device.limits.compute_units);
}

/// Walks over a launch's groups in boxes, x fastest.
class piece_cursor {
public:
  piece_cursor(const triple& groups, const triple& group_shape) : groups_(groups) {
    limits_[0] = most_items / group_shape[0];
    for (std::size_t axis = 1; axis < 3; ++axis) limits_[axis] = std::min(most_rows, most_items / group_shape[axis]);
  }

  /// A quick test that most launches pass: then the first box is all.
  static bool is_small(const triple& groups, const triple& group_shape, std::size_t budget) {
    return std::max({groups[0], groups[1], groups[2], product(group_shape)}) <= most_rows / 2 &&
           product(groups) <= budget;
  }

  bool done() const { return origin[2] == groups_[2]; }

  /// The size of the largest box at `origin` with at most `budget` groups.
  triple box(std::size_t budget) const {
    triple size{1, 1, 1};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      size[axis] = std::min({groups_[axis] - origin[axis], limits_[axis], budget});
      if (size[axis] != groups_[axis]) break;
      budget /= size[axis];
    }
    return size;
  }

  void advance(const triple& size) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      origin[axis] += size[axis];
      if (origin[axis] < groups_[axis] || axis == 2) return;
      origin[axis] = 0;
    }
  }

  triple origin{};

private:
  // GPUs count groups in 31 bits along x and 16 along y and z; kernels count a piece's items in 31.
  static constexpr std::size_t most_items = std::size_t{1} << 30, most_rows = 65535;

  triple groups_, limits_{};
};

FERRY_API bool groups_can_wait(const queue& q) {
  const device_state& device = access::state(q).device;
  return device.device_wide_order && !device.quirk.cannot_wait;
}

FERRY_API persistent_shape shape_for_persistent(const queue& q, const options& settings) {
  const device_state& device = access::state(q).device;
  const group_shape& asked = settings.group_size;
  std::size_t size = asked.x * asked.y * asked.z;
  // A CPU runs a group's items one after another, so more of them only add barriers.
  if (size == 0) size = !device.is_gpu ? 1 : std::min(gpu_group_size, device.limits.max_group_size);
  if (!groups_can_wait(q)) return {1, size, 0};
  // On a GPU a poll takes most of a microsecond, and groups arrive several times faster.
  constexpr unsigned gpu_patience = 12;
  if (device.is_cpu) return {device.limits.compute_units, size, cpu_patience};
  // What one compute unit of a current GPU holds at most.
  constexpr std::size_t most_items = 2048, most_groups = 32;
  return {device.limits.compute_units * std::clamp<std::size_t>(most_items / round_up(size, 32), 1, most_groups), size,
          gpu_patience};
}

} // namespace ferry::detail
