// A build constant is a 64-bit number in a kernel's code that the runtime may set when the driver builds it: a
// specialisation constant in SPIR-V, and the macro FERRY_CONSTANT_n in OpenCL C. This file numbers them.
#pragma once

#include <cstdint>

namespace ferry::detail {

/// The code uses a knob's integer as `(value & mask) | bits`.
constexpr std::uint32_t mask_constant(std::uint32_t knob) { return 2 * knob; }
constexpr std::uint32_t bits_constant(std::uint32_t knob) { return 2 * knob + 1; }

/// Code that only a driver with a certain bug needs. Each has a build constant, which is 1 on such a driver.
enum class workaround : std::uint8_t {
  guard_loops,
  hide_local_addresses,
  spread_addresses,
  count_last_sub_group,
  count
};

using workaround_set = std::uint8_t;
static_assert(static_cast<unsigned>(workaround::count) <= 8 * sizeof(workaround_set));
constexpr workaround_set set_of(workaround one) { return 1U << static_cast<unsigned>(one); }

constexpr std::uint32_t workaround_constant(workaround one) { return 1000001 + 2 * static_cast<std::uint32_t>(one); }

/// This constant is 1 on a device whose sub-groups are each `warp_size` items in a row.
inline constexpr std::uint32_t has_warps_constant = 2000001, warp_size = 32;

/// The value of a constant that the runtime does not set. It leaves a knob's integer as it is, and a work-around off.
constexpr std::uint64_t default_of_constant(std::uint64_t number) { return number % 2 == 0 ? ~std::uint64_t{0} : 0; }

} // namespace ferry::detail
