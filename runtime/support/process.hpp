// Whether this process can still call its drivers.
#pragma once

#include <ferry/runtime/support/config.hpp>

#include <atomic>

namespace ferry::detail {

enum class driver_phase : unsigned char {
  unloaded,
  running,
  shut_down, ///< The process is ending, and the drivers' exit handlers may have run.
  inherited, ///< This is a child of `fork`. It has the drivers' locks and queues, but none of their threads.
};

FERRY_DETAIL_SHARED inline std::atomic<driver_phase> drivers{driver_phase::unloaded};

/// Whether this thread is in a driver's compiler; see runtime/own_rand.cpp.
FERRY_DETAIL_SHARED inline constinit thread_local bool is_in_drivers_compiler = false;

/// Then nothing may call a driver, not even to release a handle.
inline bool drivers_are_gone() { return drivers.load(std::memory_order_relaxed) >= driver_phase::shut_down; }

} // namespace ferry::detail
