#pragma once

#include <ferry/device.hpp>

#include <memory>

namespace ferry {

/// Runs work in order on one device. Thread-safe. Copies are the same queue; the last one to go waits for its work.
/// Work also waits for earlier work on the device's other queues that uses the same bytes of a buffer.
class queue {
public:
  FERRY_API queue();
  FERRY_API explicit queue(ferry::device on);
  // Declared so that a move copies, and no queue is ever empty.
  queue(const queue&) = default;
  queue& operator=(const queue&) = default;
  ~queue() = default;

  /// Waits for all work so far. Throws if a kernel among it failed; the queue stays usable.
  FERRY_API void wait();
  FERRY_API ferry::device device() const;

private:
  friend detail::access;
  std::shared_ptr<detail::queue_state> state_;
};

/// The default device's queue, used where no queue is given.
FERRY_API queue& default_queue();

namespace detail {
struct access {
  static device wrap(device_state& state) { return device(state); }
  static device_state& state(device d) { return *d.state_; }
  static queue_state& state(const queue& q) { return *q.state_; }
};
} // namespace detail

} // namespace ferry
