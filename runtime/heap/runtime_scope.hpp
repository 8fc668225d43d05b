// Marks what a thread allocates as the runtime's own.
#pragma once

#include <ferry/runtime/support/basics.hpp>

namespace ferry::detail {

/// While it is not zero, this thread's `malloc` is the C library's, whose memory is never protected.
FERRY_DETAIL_SHARED inline constinit thread_local unsigned runtime_depth = 0;

/// Compilers assume that `malloc` reads no variable. The fences stop them from dropping the count around a call of it.
class runtime_scope : immovable {
public:
  runtime_scope() {
    ++runtime_depth;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  ~runtime_scope() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    --runtime_depth;
  }
};

} // namespace ferry::detail
