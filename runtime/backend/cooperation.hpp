// The terms on which kernels make way for urgent work, which is that of a queue of high priority.
#pragma once

#include <ferry/runtime/support/clock.hpp>

namespace ferry::detail {

/// How a kernel makes way. Each needs more of a device than the one before.
enum class cooperation : unsigned char {
  off,
  slices, ///< It ends often, whether or not there is urgent work.
  signal, ///< It ends when the host signals it.
  offer,  ///< At a first signal, most of its groups leave. At a second, the rest end, and all are launched again.
};

inline constexpr const char* cooperation_names[] = {"off", "slices", "signal", "offer"};
constexpr const char* name_of(cooperation how) { return cooperation_names[static_cast<unsigned>(how)]; }

/// Urgent work that has not ended after this long gets the rest of the groups too.
inline constexpr std::chrono::microseconds longest_offer = std::chrono::milliseconds(4);

} // namespace ferry::detail
