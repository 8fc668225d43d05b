// Which of a kernel's forms suit a launch, before its captures are known.
#pragma once

#include <ferry/runtime/backend/device_info.hpp>
#include <ferry/runtime/launch/variants.hpp>

namespace ferry::detail {

/// A way to run a launch that cannot change its result; see contest.hpp.
struct launch_choice {
  std::uint16_t group_items = gpu_group_size; ///< Of a flat launch on a GPU.
  bool flips_coarse_form = false;             ///< It does the opposite of what `coarse_form_pays` says.
  bool skips_variant = false;
  build_style style = build_style::usual;

  friend bool operator==(const launch_choice&, const launch_choice&) = default;
};

/// What every step of a launch may ask about.
struct launch_site {
  const device_info& device;
  const descriptor& kernel;
  const launch_request& request;
  launch_choice choice{};
  bool is_busy = false; ///< Even a small launch is worth a variant; see `loaded_kernel::count_launch`.

  /// The axis along which an item of a coarse form takes several indices.
  std::size_t coarse_axis() const { return kernel.dimensions > 1 ? 1 : 0; }
  bool has_group_size() const { return product(request.group) != 0; }
  bool prefers_one_item() const {
    return request.kind == launch_kind::persistent ? !device.is_gpu : device.is_cpu && device.traits.one_item_groups;
  }
  [[noreturn, gnu::cold]] void refuse(const char* what, std::size_t wanted, std::size_t limit) const {
    device.fail({"the kernel at ", kernel.location, " asks for ", wanted, " ", what, ", but the limit is ", limit});
  }
};

/// As `product`, but it cannot overflow.
inline double real_product(const triple& t) {
  const auto x = static_cast<double>(t[0]);
  return t[1] == 1 && t[2] == 1 ? x : x * static_cast<double>(t[1]) * static_cast<double>(t[2]);
}

/// With several indices each, the items must still nearly fill a GPU.
inline bool coarse_form_pays(const launch_site& site) {
  constexpr std::size_t items_in_a_unit = 1792, least_rows = 8 * coarse_indices;
  const std::size_t least_indices = coarse_indices * items_in_a_unit * site.device.limits.compute_units;
  return site.device.is_gpu && site.request.size[site.coarse_axis()] >= least_rows &&
         real_product(site.request.size) >= static_cast<double>(least_indices);
}

/// What the form needs and the device lacks, in words; null if there is nothing.
inline const char* missing_feature(const device_info& device, const form& code) {
  if ((code.features & feature_double) != 0 && !device.features.fp64)
    return "'double', which the device lacks; use 'float' (a literal such as 0.5 is a 'double')";
  if ((code.features & feature_atomics64) != 0 && !device.features.atomics64)
    return "64-bit atomics, which the device lacks; use 32 bits";
  return nullptr;
}

inline bool can_run(const device_info& device, const form& code) {
  const device_traits& traits = device.traits;
  const bool mishandles_barriers =
      code.irregular_barriers &&
      (traits.regular_barriers_only || (traits.few_irregular_barriers && code.has_many_barriers));
  const bool fails_otherwise =
      code.on_failure == (device.barriers_skip_ended ? group_failure::items_stay : group_failure::items_end);
  const bool lacks_addresses = code.trusts_addresses && !device.features.shared_virtual_memory;
  return !missing_feature(device, code) && !mishandles_barriers && !fails_otherwise && !lacks_addresses &&
         code.group_size <= device.limits.max_group_size;
}

[[gnu::always_inline]] inline bool suits(const launch_site& site, const form& code, variant_mode mode) {
  if (!can_run(site.device, code)) return false;
  if (mode == variant_mode::off && (code.distinct || code.indices_per_item > 1)) return false;
  if (code.indices_per_item > 1)
    return mode == variant_mode::eager ||
           (!site.has_group_size() && coarse_form_pays(site) != site.choice.flips_coarse_form);
  if (code.group_size == 0) return true;
  // A group of one keeps the group's variables on a thread's stack.
  constexpr std::size_t largest_stack = std::size_t{256} << 10;
  if (code.group_size == 1 && code.private_bytes > largest_stack) return false;
  if (site.has_group_size()) return code.group_size == product(site.request.group);
  return (code.group_size == 1) == site.prefers_one_item();
}

} // namespace ferry::detail
