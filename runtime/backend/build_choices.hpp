// All that can differ between the builds of one form on one device.
#pragma once

#include <ferry/runtime/abi/capture_plan.hpp>
#include <ferry/runtime/backend/request.hpp>

#include <vector>

namespace ferry::detail {

/// In bytes.
inline constexpr std::size_t widest_load = 16;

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

struct build_choices {
  assumptions assumes;
  int wide_axis = none; ///< The axis that trades places with x; see `device_traits::narrow_groups_run_twice`.
  triple fixed_group{}; ///< The group that the code requires; see `device_traits::understates_group_limit`.

  friend bool operator==(const build_choices&, const build_choices&) = default;
};

} // namespace ferry::detail
