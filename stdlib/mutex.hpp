#pragma once

#include <ferry/detail/primitives.hpp>

#include <atomic>

namespace ferry {

/// A fair lock for the items of a device. Zero bytes mean unlocked, so a new `buffer<mutex>` is ready to use.
/// A kernel that fails may leave it locked; assign `mutex{}` before the next launch.
class mutex {
public:
  /// Runs `action` while no other item runs one under this lock. Items enter in the order in which they came.
  /// `action` may take other locks, if all items take them in one order.
  /// There is no `lock()`: items that run in lock step need the compiler to see where each hold begins and ends.
  template <class Action> void with_lock(Action&& action) {
    detail::ferry_device_hold_begin();
    const std::atomic_ref serving(serving_);
    const std::uint32_t ticket = std::atomic_ref(next_).fetch_add(1, std::memory_order_relaxed);
    while (serving.load(std::memory_order_acquire) != ticket) {
      detail::ferry_device_leave_if_failed();
      detail::ferry_device_yield();
    }
    action();
    serving.store(ticket + 1, std::memory_order_release);
    detail::ferry_device_hold_end();
  }

private:
  std::uint32_t next_ = 0, serving_ = 0;
};

} // namespace ferry
