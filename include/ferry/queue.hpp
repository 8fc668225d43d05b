#pragma once

#include <ferry/event.hpp>

#include <memory>

namespace ferry {

/// `repeat`, `worklist::drain` and `task_pool::run` on a device's normal queues make way for the work of its high ones.
enum class priority : unsigned char { normal, high };

/// Runs work in order on one device. Thread-safe. Copies are the same queue; the last one to go waits for its work.
/// Work also waits for earlier work on the device's other queues that uses the same bytes of a buffer.
class queue {
public:
  queue() : queue(default_device()) {}
  explicit queue(ferry::device on) : state_(detail::make_queue(detail::access::state(on))) {}
  queue(ferry::device on, priority level)
      : state_(level == priority::high ? detail::make_urgent_queue(detail::access::state(on))
                                       : detail::make_queue(detail::access::state(on))) {}
  // Declared so that a move copies, and no queue is ever empty.
  queue(const queue&) = default;
  queue& operator=(const queue&) = default;
  ~queue() = default;

  /// Waits for all work so far. Throws if a kernel among it failed, unless that is part of another thread's call that
  /// waits for it. The queue stays usable.
  void wait() { detail::wait_for(*state_); }
  /// Marks the end of the work so far.
  event record() { return detail::access::wrap_as<event>(detail::record_event(*state_)); }
  /// Makes later work wait for the event. For one of another device, the call itself waits.
  void wait_for(const event& other) { detail::follow_event(*state_, detail::access::state(other)); }
  ferry::device device() const { return detail::access::wrap(detail::device_of(*state_)); }

private:
  friend detail::access;
  explicit queue(std::shared_ptr<detail::open_queue> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::open_queue> state_;
};

namespace detail {
/// It is never destroyed.
inline queue& default_queue_of(device_state& device) {
  std::atomic<void*>& slot = default_queue_slot(device);
  void* known = slot.load(std::memory_order_acquire);
  if (known) return *static_cast<queue*>(known);
  auto* made = new queue(access::wrap(device));
  if (slot.compare_exchange_strong(known, made)) return *made;
  // Another thread was quicker.
  delete made;
  return *static_cast<queue*>(known);
}
} // namespace detail

/// The default device's queue, used where no queue is given.
inline queue& default_queue() { return detail::default_queue_of(detail::default_state()); }

} // namespace ferry
