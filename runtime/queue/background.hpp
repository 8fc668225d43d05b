// Threads that build programs which no launch is waiting for.
#pragma once

#include <ferry/runtime/heap/runtime_scope.hpp>
#include <ferry/runtime/support/helper_thread.hpp>
#include <ferry/runtime/support/processors.hpp>

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <pthread.h>
#include <unistd.h>

namespace ferry::detail {

/// It is never destroyed. A thread may add a job under a device's lock, but must hold none for the other functions.
class background_builds : immovable {
public:
  /// It must not throw, and may never be called.
  using job = std::function<void()>;
  enum class urgency : std::uint8_t { soon, last };

  FERRY_DETAIL_SHARED static background_builds& instance() {
    static auto* const only = [] {
      const runtime_scope own_allocations;
      return new background_builds;
    }();
    return *only;
  }

  [[gnu::cold]] void add(job next, urgency when) {
    close_with_main_thread();
    const std::lock_guard lock(mutex_);
    if (is_closed_) return;
    waiting_.insert(when == urgency::soon ? waiting_.begin() : waiting_.end(), std::move(next));
    if (running_ + waiting_.size() > threads_ && threads_ < most_threads_) start_thread();
    changed_.notify_all();
  }

  /// Waits for all jobs.
  void finish() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock,
                  [&] { return running_ == 0 && (waiting_.empty() || threads_ == 0 || is_closed_ || is_paused_); });
  }

  /// Meanwhile no job starts.
  void pause(bool pauses) {
    const std::lock_guard lock(mutex_);
    is_paused_ = pauses;
    changed_.notify_all();
  }

  /// Waits for the jobs that have started, and starts no more. A driver must not be building when the process ends.
  void close() {
    std::unique_lock lock(mutex_);
    is_closed_ = true;
    changed_.wait(lock, [&] { return running_ == 0; });
  }

  /// For a child of `fork`. It has none of the threads, and one of them may have held the lock.
  void forget_threads() {
    new (&mutex_) std::mutex;
    new (&changed_) std::condition_variable;
    is_closed_ = true;
    running_ = 0;
  }

private:
  [[gnu::cold]] background_builds() = default;

  static void close_instance() { instance().close(); }

  /// A driver's compiler registers exit handlers as it goes, and they would run before any of Ferry's. The main
  /// thread's own objects are destroyed before them all.
  static void close_with_main_thread() {
    struct closer {
      ~closer() { close_instance(); }
    };
    if (gettid() == getpid()) static thread_local const closer of_main_thread;
  }

  void start_thread() {
    const auto run = [](void* self) -> void* { static_cast<background_builds*>(self)->work_for_ever(); };
    if (start_lasting_thread("ferry-build", run, this)) ++threads_;
  }

  [[noreturn, gnu::cold]] void work_for_ever() {
    const runtime_scope own_allocations;
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return !waiting_.empty() && !is_closed_ && !is_paused_; });
      const job next = std::move(waiting_.front());
      waiting_.pop_front();
      ++running_;
      lock.unlock();
      // For a process that another thread ends: this comes before all handlers of the builds so far.
      std::atexit(close_instance);
      next();
      lock.lock();
      --running_;
      changed_.notify_all();
    }
  }

  const std::size_t most_threads_ = std::clamp<std::size_t>(host_threads() / 2, 1, 8);
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<job> waiting_;
  std::size_t threads_ = 0, running_ = 0;
  bool is_closed_ = false, is_paused_ = false;
};

} // namespace ferry::detail
