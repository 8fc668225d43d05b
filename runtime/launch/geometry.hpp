// Chooses the size and the number of a launch's groups.
#pragma once

#include <ferry/runtime/launch/forms.hpp>
#include <ferry/runtime/launch/pieces.hpp>
#include <ferry/runtime/support/basics.hpp>

#include <bit>

namespace ferry::detail {

struct geometry {
  triple shape{};                    ///< The items in a group.
  triple groups{};                   ///< In the whole launch.
  triple span{};                     ///< The indices that one group covers.
  int wide_axis = none;              ///< See `build_choices`.
  std::uint64_t untested = 0;        ///< See `launch_untested`.
  std::chrono::microseconds slice{}; ///< How long a piece should take; 0 for no limit.
  std::size_t most_groups = 0;       ///< In any piece,
  std::size_t first_groups = 0;      ///< and in the first.
  bool is_one_piece = false;
};

/// The widest group that suits the device, for a kernel that leaves the choice open.
inline std::size_t widest_group(const launch_site& site, const form& code, std::size_t kernel_limit) {
  const device_info& device = site.device;
  // A CPU driver pays for each group, but keeps all its items' variables on one thread's stack.
  constexpr std::size_t cpu_group_size = 1024, stack_share = std::size_t{512} << 10;
  const std::size_t wanted = device.is_cpu
                                 ? std::clamp<std::size_t>(stack_share / (code.private_bytes + 1), 1, cpu_group_size)
                                 : site.choice.group_items;
  return std::bit_floor(std::min({wanted, kernel_limit, device.max_group_shape[0]}));
}

[[gnu::always_inline]] inline triple flat_group_shape(const device_info& device, const form& code, const triple& size,
                                                      std::size_t items) {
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
    const auto idle_items = [&](std::size_t width) { return width - 1 - (size[axis] - 1) % width; };
    const std::size_t narrowest = axis == 0 && size[0] >= 32 ? 32 : 1;
    std::size_t width = std::bit_floor(std::min(items, device.max_group_shape[axis]));
    while (width > narrowest && idle_items(width) * 8 > size[axis]) width /= 2;
    shape[axis] = width;
    items /= width;
  }
  return shape;
}

/// `items` is the launch's size, less what a coarse form saves.
[[gnu::always_inline]] inline triple choose_group_shape(const launch_site& site, const form& code, const triple& items,
                                                        std::size_t group_limit) {
  const launch_request& request = site.request;
  if (request.kind == launch_kind::flat && !site.has_group_size())
    return flat_group_shape(site.device, code, items, widest_group(site, code, group_limit));
  if (request.kind == launch_kind::flat || request.kind == launch_kind::items) return request.group;
  if (code.group_size != 0) return {code.group_size, 1, 1};
  if (site.has_group_size()) return {product(request.group), 1, 1};
  if (site.prefers_one_item()) return {1, 1, 1};
  return {std::min(widest_group(site, code, group_limit), gpu_group_size), 1, 1};
}

inline int choose_wide_axis(const launch_site& site, const form& code) {
  const launch_request& request = site.request;
  // A flat kernel has no barriers and is all under a condition on the item, as is a form for one item.
  if (!site.device.traits.narrow_groups_run_twice || request.kind == launch_kind::flat || code.group_size != 0)
    return none;
  const bool has_one_item = site.has_group_size() ? product(request.group) == 1 : site.prefers_one_item();
  if (has_one_item) return 0;
  if (request.kind != launch_kind::items || request.group[0] != 1) return none;
  return request.group[1] != 1 ? 1 : 2;
}

[[gnu::always_inline]] inline void choose_pieces(const launch_site& site, const form& code, std::size_t safe_groups,
                                                 geometry& result) {
  using namespace std::chrono_literals;
  const auto asked = site.request.time_slice.value_or(site.device.features.watchdog ? 100ms : 0ms);
  result.slice = site.request.kind == launch_kind::persistent ? 0us : std::max(asked, 0us);
  // Drivers count a launch's groups in 32 bits.
  constexpr std::size_t most_groups = std::size_t{1} << 30, most_scratch = std::size_t{64} << 20;
  result.most_groups =
      code.scratch_bytes == 0 ? most_groups : std::max<std::size_t>(most_scratch / code.scratch_bytes, 1);
  // A sliced launch starts with enough groups to fill the device, and then follows the measured rate.
  const std::size_t filling = std::max(8 * site.device.limits.compute_units, safe_groups);
  result.first_groups = result.slice == 0us ? result.most_groups : std::min(result.most_groups, filling);
  result.is_one_piece = piece_cursor::is_one_piece(result.groups, result.shape, result.first_groups);
}

/// Whether one group can acquire what another has released.
inline bool orders_groups(const device_info& device) { return device.device_wide_order || device.traits.caches_agree; }

/// Any device orders memory within a group.
[[gnu::always_inline]] inline void check_ordering(const launch_site& site, const form& code, const triple& groups) {
  if ((code.features & feature_device_order) == 0 || orders_groups(site.device)) return;
  if (groups != triple{1, 1, 1})
    site.device.fail({"the kernel at ", site.kernel.location,
                      " orders memory between groups, by a mutex, a fence or an atomic operation, which the device "
                      "cannot do; use std::memory_order_relaxed, one group, or another device"});
}

/// `group_limit` is the most items that the kernel's groups are known to allow. `safe_groups` are known to fit in a
/// time slice.
[[gnu::always_inline]] inline geometry choose_geometry(const launch_site& site, const form& code,
                                                       std::size_t group_limit, std::size_t safe_groups = 0) {
  const launch_request& request = site.request;
  triple items = request.size;
  items[site.coarse_axis()] = divide_up(items[site.coarse_axis()], code.indices_per_item);

  geometry result;
  result.shape = choose_group_shape(site, code, items, group_limit);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t width = result.shape[axis], limit = site.device.max_group_shape[axis];
    if (width > limit) site.refuse("items along one side of a group", width, limit);
    assert(axis < site.kernel.dimensions || width == 1);
    result.groups[axis] = request.kind == launch_kind::flat ? divide_up(items[axis], width) : items[axis];
  }
  if (product(result.shape) > group_limit) site.refuse("items in each group", product(result.shape), group_limit);
  check_ordering(site, code, result.groups);
  result.span = result.shape;
  result.span[site.coarse_axis()] *= code.indices_per_item;

  const bool has_whole_groups = request.size[0] % result.shape[0] == 0;
  result.untested = has_whole_groups ? ~std::uint64_t{0} : site.device.traits.tests_are_slow ? request.size[0] : 0;
  result.wide_axis = choose_wide_axis(site, code);
  choose_pieces(site, code, safe_groups, result);
  return result;
}

/// The size of the argument that holds a launch's `local<T>`, which have `captured` bytes.
inline std::size_t local_argument_size(const launch_site& site, const form& code, std::size_t captured) {
  const std::size_t limit = site.device.limits.local_memory, size = round_up(captured, 4);
  if (code.local_bytes + size > limit)
    site.refuse("bytes of local memory for each group", code.local_bytes + size, limit);
  // The kernel rounds the argument's address up to the strictest alignment among them. Drivers align to 16 bytes or
  // more, so the last bytes of local memory are not needed for that much.
  constexpr std::size_t given_alignment = 16;
  std::size_t alignment = given_alignment;
  for (const capture& plan : code.captures)
    if (plan.kind == capture_kind::local) alignment = std::max<std::size_t>(alignment, plan.alignment);
  if (alignment == given_alignment) return std::min(size + alignment, limit - code.local_bytes);
  if (code.local_bytes + size + alignment > limit)
    site.refuse("bytes of local memory for each group, with padding", code.local_bytes + size + alignment, limit);
  return size + alignment;
}

} // namespace ferry::detail
