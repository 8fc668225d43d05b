// A launch as the program asks for it.
#pragma once

#include <ferry/runtime/abi/primitives.hpp>
#include <ferry/runtime/support/clock.hpp>

#include <array>
#include <optional>

namespace ferry::detail {

using triple = std::array<std::size_t, 3>; ///< x, y, z.

inline std::size_t product(const triple& t) { return t[0] * t[1] * t[2]; }

struct launch_request {
  launch_kind kind = launch_kind::flat;
  triple size{};  ///< In items for a flat launch, otherwise in groups.
  triple group{}; ///< Its product is 0 if the choice is free. It has no more axes than the launch.
  std::optional<std::chrono::microseconds> time_slice{};
  const kernel_image* image = nullptr; ///< Null if the plugin has not seen the kernel.
  void (*host_entry)(void* closure) = nullptr;
  const void* closure = nullptr;
};

/// What to ask for, for a persistent kernel.
struct persistent_shape {
  std::size_t groups;     ///< No fewer than can run at once.
  std::size_t group_size; ///< The runtime may lower it for a kernel that needs many registers.
  unsigned patience;      ///< Polls without an arrival, after which no more groups are expected.
};

} // namespace ferry::detail
