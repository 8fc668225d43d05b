// The calls that read a clock. A standard call may return before its kernels end, but a program that times it must not
// be able to tell. The clocks of <chrono> and of OpenMP use these too.
#pragma once

#include <ferry/runtime/heap/owners.hpp>
#include <ferry/runtime/intercept/operands.hpp>

namespace ferry::detail {

/// Waits for this thread's standard calls. Null if none can be running.
FERRY_DETAIL_SHARED inline constinit thread_local void (*finish_before_clock)() = nullptr;

inline machine_word on_clock(hooked_call& call) {
  if (finish_before_clock && runtime_depth == 0) {
    const errno_keeper keeper;
    std::exchange(finish_before_clock, nullptr)();
  }
  return lends(call);
}

namespace operands {

inline constexpr call_family clock_calls[] = {
    {"clock MPI_Wtime", on_clock},
    {"clock_gettime getrusage", on_clock, {written(record(1))}},
    {"time times timespec_get", on_clock, {written(record(0))}},
    {"gettimeofday", on_clock, {written(record(0)), written(record(1))}},
};

} // namespace operands
} // namespace ferry::detail
