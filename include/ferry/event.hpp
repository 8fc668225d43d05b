#pragma once

#include <ferry/device.hpp>

#include <memory>

namespace ferry {

/// A point in a queue, from `queue::record()`. Copies are the same event, and may outlive the queue.
class event {
public:
  // Declared so that a move copies, and no event is ever empty.
  event(const event&) = default;
  event& operator=(const event&) = default;
  ~event() = default;

  /// Waits for the work before it. Throws if a kernel failed that the recording thread had launched there.
  void wait() const { detail::wait_for(*state_); }
  bool is_done() const { return detail::is_done(*state_); }

private:
  friend detail::access;
  explicit event(std::shared_ptr<const detail::event_state> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::event_state> state_;
};

/// The time between two events on the device's own clock. It waits for both.
inline std::chrono::nanoseconds elapsed(const event& earlier, const event& later) {
  return detail::time_between(detail::access::state(earlier), detail::access::state(later));
}

} // namespace ferry
