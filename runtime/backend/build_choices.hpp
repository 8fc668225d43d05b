// All that can differ between the builds of one form on one device.
#pragma once

#include <ferry/runtime/abi/descriptor.hpp>
#include <ferry/runtime/backend/request.hpp>

#include <vector>

namespace ferry::detail {

/// In bytes.
inline constexpr std::size_t widest_load = 16;

/// The value of a knob about which nothing is to be assumed.
inline constexpr std::uint64_t any_value = ~std::uint64_t{0};

/// Other ways to have a driver build a form; see `device_traits::vectorises_blindly`.
enum class build_style : std::uint8_t {
  usual,
  from_opencl_c,
  items_apart, ///< From OpenCL C too, and the driver is asked not to put items in the lanes of a vector.
};

/// A group's sides as one knob's value. No device has a side that is too long for that.
inline constexpr unsigned bits_in_side = 20;
inline std::uint64_t pack_shape(const triple& shape) {
  return shape[0] | shape[1] << bits_in_side | shape[2] << 2 * bits_in_side;
}
inline triple unpack_shape(std::uint64_t packed) {
  constexpr std::uint64_t side = (1U << bits_in_side) - 1;
  return {packed & side, packed >> bits_in_side & side, packed >> 2 * bits_in_side};
}

/// What is known about an integer: all of it, that it is small or aligned, or nothing.
struct known_bits {
  static constexpr std::uint64_t small = 0x7fffffff, aligned = ~std::uint64_t{widest_load - 1};
  std::uint64_t mask = ~std::uint64_t{0}, bits = 0;

  static known_bits exactly(std::uint64_t value) { return {0, value}; }
  static known_bits range_of(std::uint64_t value) { return value <= small ? known_bits{small, 0} : known_bits{}; }
  static known_bits alignment_of(std::uint64_t value) {
    return value % widest_load == 0 ? known_bits{aligned, 0} : known_bits{};
  }
  bool is_exact() const { return mask == 0; }
  bool holds(std::uint64_t value) const { return ((value & mask) | bits) == value; }
  friend bool operator==(const known_bits&, const known_bits&) = default;
};

/// One for each of a form's knobs; or none, for the general build.
using assumptions = std::vector<known_bits>;

/// The value of the form's knob of that kind, if the build takes it for granted.
inline std::optional<std::uint64_t> assumed_value(const form& code, const assumptions& assumes, knob_kind kind) {
  for (std::size_t i = 0; i < assumes.size(); ++i)
    if (code.knobs[i].kind == kind && assumes[i].is_exact() && assumes[i].bits != any_value) return assumes[i].bits;
  return {};
}

struct build_choices {
  assumptions assumes;
  int wide_axis = none; ///< The axis that trades places with x; see `device_traits::narrow_groups_run_twice`.
  triple fixed_group{}; ///< The group that the code requires; see `device_traits::understates_group_limit`.

  friend bool operator==(const build_choices&, const build_choices&) = default;
};

} // namespace ferry::detail
