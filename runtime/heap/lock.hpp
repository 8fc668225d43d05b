// The heap's lock. It is held briefly, so a waiter spins before it sleeps.
#pragma once

#include <ferry/runtime/heap/pages.hpp>

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

namespace ferry::detail {

class heap_lock {
public:
  void lock() {
    if (!try_lock()) wait_for_lock();
  }
  void unlock() {
    if (forking_thread_.load(std::memory_order_relaxed) != pthread_t{}) return;
    if (state_.exchange(unlocked, std::memory_order_release) == awaited) futex(FUTEX_WAKE_PRIVATE, 1);
  }

  /// Between these two, this thread passes the lock freely: other handlers of `fork` may allocate.
  void hold_for_fork() {
    lock();
    forking_thread_.store(pthread_self(), std::memory_order_relaxed);
  }
  void release_after_fork() {
    forking_thread_.store({}, std::memory_order_relaxed);
    unlock();
  }

private:
  static constexpr std::uint32_t unlocked = 0, locked = 1, awaited = 2;
  static constexpr int spins = 100;

  bool try_lock() {
    std::uint32_t expected = unlocked;
    return state_.compare_exchange_strong(expected, locked, std::memory_order_acquire, std::memory_order_relaxed);
  }

  [[gnu::noinline]] void wait_for_lock() {
    if (forking_thread_.load(std::memory_order_relaxed) == pthread_self()) return;
    for (int spin = 0; spin < spins; ++spin) {
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
      if (state_.load(std::memory_order_relaxed) == unlocked && try_lock()) return;
    }
    while (state_.exchange(awaited, std::memory_order_acquire) != unlocked) futex(FUTEX_WAIT_PRIVATE, awaited);
  }

  [[gnu::noinline]] void futex(int operation, std::uint32_t value) {
    const errno_keeper keeper;
    syscall(SYS_futex, &state_, operation, value, nullptr, nullptr, 0);
  }

  std::atomic<std::uint32_t> state_{unlocked};
  std::atomic<pthread_t> forking_thread_{};
};

class heap_guard : immovable {
public:
  explicit heap_guard(heap_lock& lock) : lock_(lock) { lock_.lock(); }
  ~heap_guard() { lock_.unlock(); }

private:
  heap_lock& lock_;
};

} // namespace ferry::detail
