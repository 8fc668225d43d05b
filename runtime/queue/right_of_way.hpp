// Knows when a device has urgent work, and signals that to the kernels that listen.
//
// It has a lock of its own, since a thread may hold the device's while it waits for the very kernel that must make way.
#pragma once

#include <ferry/runtime/backend/cooperation.hpp>
#include <ferry/runtime/queue/queue_state.hpp>

#include <condition_variable>

namespace ferry::detail {

/// A word on the device that counts the host's signals. It is never cleared, so no signal can overtake a clearing.
struct signal_line {
  std::shared_ptr<void> storage;
  std::uint32_t* word = nullptr;
  // These are null if the host can store to the word.
  const device_memory* memory = nullptr;
  std::shared_ptr<queue_state> carrier;
  host_block source;

  void send(std::uint32_t count) const {
    std::uint32_t* const on_host = carrier ? reinterpret_cast<std::uint32_t*>(bytes_of(source)) : word;
    std::atomic_ref(*on_host).store(count, std::memory_order_relaxed);
    if (!carrier) return;
    std::unique_ptr<marker> done;
    carrier->commands->transfer(direction::to_device, *memory, interval::of({word, sizeof *word}), on_host, &done);
    carrier->commands->flush();
  }
  void finish() const {
    if (carrier) carrier->commands->finish();
  }
};

class right_of_way : immovable {
public:
  using clock = std::chrono::steady_clock;

  std::atomic<unsigned> urgent_queues{0};
  std::atomic<cooperation> allowed{cooperation::off}; ///< By the user.
  std::atomic<cooperation> found{cooperation::off};   ///< By the probe; `off` until then.
  std::atomic<unsigned> missed_signals{0};            ///< In a row.
  std::mutex probing;
  signal_line line; ///< Made before the probe.

  /// These two enclose each call that uses an urgent queue. `end` is null if it leaves no new work pending.
  void begin_call(bool gives_work) {
    const device_lock lock(mutex_);
    if (gives_work) signal_if_awaited();
    ++calls_;
  }
  void end_call(std::unique_ptr<marker> end) {
    const device_lock lock(mutex_);
    --calls_;
    forget_done_work();
    if (!end) return;
    pending_.push_back(std::move(end));
    // A kernel may have run out of patience during a long call.
    signal_if_awaited();
  }

  /// Returns the number of signals so far, this one included.
  std::uint32_t signal() {
    const device_lock lock(mutex_);
    send();
    return signals_;
  }

  /// Waits for urgent work, but not for ever: it may depend on what the caller is yet to do. Returns the number of
  /// signals so far. A caller that listens must call `stop_listening` once its kernel has ended.
  std::uint32_t await_stint(bool listens) {
    constexpr std::chrono::milliseconds patience(100);
    device_lock lock(mutex_);
    await_idle(lock, patience, false);
    listeners_ += listens;
    is_awaited_ |= listens;
    return signals_;
  }

  /// Follows a kernel's first signal with a second, once the urgent work is done. Returns early if `has_ended`.
  void recall_groups(std::uint32_t earlier_signals, const bool& has_ended) {
    device_lock lock(mutex_);
    changed_.wait(lock, [&] { return has_ended || signals_ != earlier_signals; });
    await_idle(lock, longest_offer, has_ended);
    if (!has_ended) send();
  }

  void stop_listening(std::uint32_t earlier_signals, bool& has_ended) {
    device_lock lock(mutex_);
    has_ended = true;
    if (--listeners_ == 0) is_awaited_ = false;
    changed_.notify_all();
    if (signals_ == earlier_signals) return;
    lock.unlock();
    line.finish();
  }

  /// How long ago the latest signal was sent; zero if there has been none since the earlier ones.
  clock::duration age_of_signal(std::uint32_t earlier_signals) {
    const device_lock lock(mutex_);
    return signals_ == earlier_signals ? clock::duration{} : clock::now() - last_signal_;
  }

private:
  void send() {
    line.send(++signals_);
    last_signal_ = clock::now();
    changed_.notify_all();
  }
  void signal_if_awaited() {
    if (std::exchange(is_awaited_, false)) send();
  }

  void forget_done_work() {
    while (!pending_.empty() && pending_.front()->is_done()) pending_.pop_front();
  }

  /// It polls, since a wait for a marker cannot be cut short.
  void await_idle(device_lock& lock, clock::duration patience, const bool& gives_up) {
    constexpr std::chrono::microseconds between_polls(100);
    for (const clock::time_point deadline = clock::now() + patience; !gives_up && clock::now() < deadline;) {
      forget_done_work();
      if (calls_ == 0 && pending_.empty()) return;
      changed_.wait_for(lock, between_polls);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::unique_ptr<marker>> pending_;
  unsigned calls_ = 0, listeners_ = 0;
  std::uint32_t signals_ = 0;
  clock::time_point last_signal_;
  bool is_awaited_ = false; ///< Some kernel listens, and has had no signal yet.
};

} // namespace ferry::detail
