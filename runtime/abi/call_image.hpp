// What the compiler tells the runtime about a standard call: a call of one of the standard's algorithms with a parallel
// policy.
#pragma once

#include <cstdint>

namespace ferry::detail {

inline constexpr std::uint32_t unbounded_cost = ~std::uint32_t{0};

struct call_image {
  const char* location; ///< file:line of the user's lambda or function object; null if the call has none.
  const char* refusal;  ///< Why no device can run it; null if one can.
  /// The descriptors of all standard calls' kernels in the same executable or library.
  const char *const *kernels_begin, *const *kernels_end;
  std::uint32_t cost; ///< The operations in one run of the user's code, at least 1; `unbounded_cost` if it has a loop.
  bool is_serial;     ///< On the host, it must keep to one thread.
  bool runs_user_code;
};

} // namespace ferry::detail
