// Keeps a child of `fork` away from its parent's drivers, and lets it use the host device.
#pragma once

#include <ferry/runtime/api/state.hpp>
#include <ferry/runtime/memory/address_book.hpp>

#include <new>

namespace ferry::detail {

/// The states are never destroyed, so static buffers and queues may outlive anything.
FERRY_DETAIL_SHARED inline std::atomic<device_state*> known_host{nullptr};
FERRY_DETAIL_SHARED inline std::atomic<const std::vector<device_state*>*> known_devices{nullptr};

/// The devices that this thread has locked for a `fork`.
inline thread_local const std::vector<device_state*>* idle_for_fork = nullptr;
/// The handlers may have been registered twice. The first to run takes the locks, and the last lets go of them.
inline thread_local unsigned open_fork_handlers = 0;

/// Waits for the device's builds and its work, and keeps its lock. A child would otherwise hang as it exits, on what
/// the driver's threads had under way. It suits no driver that forks as it builds.
[[gnu::cold]] inline void lock_when_idle(device_state& device) {
  device_lock lock(device.mutex);
  ++device.waiting_forks;
  while (device.running_builds != 0) device.builds_changed.wait(lock);
  --device.waiting_forks;
  device.builds_changed.notify_all();
  for (const std::weak_ptr<queue_state>& entry : device.queues)
    if (const std::shared_ptr<queue_state> q = entry.lock()) or_report([&] { q->commands->finish(); });
  lock.release();
}

[[gnu::cold]] inline void before_fork() {
  if (open_fork_handlers++ != 0) return;
  idle_for_fork = drivers == driver_phase::running ? known_devices.load() : nullptr;
  if (idle_for_fork)
    for (device_state* device : *idle_for_fork)
      if (device->info.traits.waits_at_exit) lock_when_idle(*device);
  address_book::instance().lock();
}

inline void after_fork() {
  if (--open_fork_handlers != 0) return;
  address_book::instance().unlock();
  if (idle_for_fork)
    for (device_state* device : *idle_for_fork)
      if (device->info.traits.waits_at_exit) device->mutex.unlock();
}

inline void after_fork_in_child() {
  after_fork();
  driver_phase expected = driver_phase::running;
  drivers.compare_exchange_strong(expected, driver_phase::inherited);
  // A thread that is gone may have been running a kernel.
  if (device_state* host = known_host) new (&host->mutex) std::mutex;
}

/// Before a `fork`, these then run ahead of all that have been registered so far.
inline int register_fork_handlers() { return pthread_atfork(before_fork, after_fork, after_fork_in_child); }

FERRY_DETAIL_SHARED inline void watch_for_forks() {
  static const int status = register_fork_handlers();
  if (status != 0) raise("cannot register a handler for fork");
}

} // namespace ferry::detail
