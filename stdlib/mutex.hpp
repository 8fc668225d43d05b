#pragma once

#include <ferry/runtime/host_item.hpp>

#include <atomic>

namespace ferry {

/// A fair lock for the items of a device. Zero bytes mean unlocked, so a new `buffer<mutex>` is ready to use.
/// A kernel that fails may leave it locked; assign `mutex{}` before the next launch.
class mutex {
public:
  /// Runs `action` while no other item runs one under this lock. Items enter in the order in which they came.
  /// There is no `lock()`: among items in lock step, the one that wins could never get to its `unlock()`.
  template <class Action> void with_lock(Action&& action) {
    const std::atomic_ref serving(serving_);
    const std::uint32_t ticket = std::atomic_ref(next_).fetch_add(1, std::memory_order_relaxed);
    // The action must stay inside the loop. Any optimiser would move it out if it could see through `done`.
    for (volatile bool done = false; !done;) {
      if (serving.load(std::memory_order_acquire) == ticket) {
        action();
        serving.store(ticket + 1, std::memory_order_release);
        done = true;
      } else {
        detail::ferry_device_leave_if_failed();
      }
    }
  }

private:
  std::uint32_t next_ = 0, serving_ = 0;
};

} // namespace ferry
