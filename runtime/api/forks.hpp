// Keeps a child of `fork` away from its parent's drivers, and lets it use the host device.
#pragma once

#include <ferry/runtime/api/state.hpp>
#include <ferry/runtime/memory/address_book.hpp>
#include <ferry/runtime/queue/background.hpp>

#include <new>

namespace ferry::detail {

/// The states are never destroyed, so static buffers and queues may outlive anything.
FERRY_DETAIL_SHARED inline std::atomic<device_state*> known_host{nullptr};
FERRY_DETAIL_SHARED inline std::atomic<const std::vector<device_state*>*> known_devices{nullptr};

/// The devices that this thread has locked for a `fork`.
inline thread_local const std::vector<device_state*>* idle_for_fork = nullptr;

[[gnu::cold]] inline void before_fork() {
  background_builds::instance().before_fork();
  idle_for_fork = drivers == driver_phase::running ? known_devices.load() : nullptr;
  if (idle_for_fork)
    for (device_state* device : *idle_for_fork) {
      if (!device->info.traits.waits_at_exit) continue;
      device->mutex.lock();
      for (const std::weak_ptr<queue_state>& entry : device->queues)
        if (const std::shared_ptr<queue_state> q = entry.lock()) or_report([&] { q->commands->finish(); });
    }
  address_book::instance().lock();
}

inline void unlock_after_fork(bool is_child) {
  address_book::instance().unlock();
  if (idle_for_fork)
    for (device_state* device : *idle_for_fork)
      if (device->info.traits.waits_at_exit) device->mutex.unlock();
  background_builds::instance().after_fork(is_child);
}

inline void after_fork() { unlock_after_fork(false); }

inline void after_fork_in_child() {
  unlock_after_fork(true);
  driver_phase expected = driver_phase::running;
  drivers.compare_exchange_strong(expected, driver_phase::inherited);
  // A thread that is gone may have been running a kernel.
  if (device_state* host = known_host) new (&host->mutex) std::mutex;
}

FERRY_DETAIL_SHARED inline void watch_for_forks() {
  static const int status = pthread_atfork(before_fork, after_fork, after_fork_in_child);
  if (status != 0) raise("cannot register a handler for fork");
}

} // namespace ferry::detail
