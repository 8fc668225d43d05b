// Learns that a queue's work is done, and keeps things alive until then.
#pragma once

#include <ferry/runtime/queue/queue_state.hpp>

#include <exception>

namespace ferry::detail {

/// While work that uses the caller's memory is being enqueued, an error must not let that memory go.
class wait_on_error : immovable {
public:
  explicit wait_on_error(const queue_state& q) : queue_(q) {}
  ~wait_on_error() {
    if (is_armed_) or_report([&] { queue_.commands->finish(); });
  }
  void dismiss() { is_armed_ = false; }

private:
  const queue_state& queue_;
  bool is_armed_ = true;
};

/// Lets go of what finished work kept alive.
inline void reap(queue_state& q) {
  while (!q.keepsakes.empty() && q.keepsakes.front().until->is_done()) q.keepsakes.pop_front();
  q.times.flush();
}

/// Keeps `thing` alive until the work so far is done.
inline void keep_until_done(queue_state& q, std::shared_ptr<const void> thing) {
  wait_on_error guard(q);
  q.keepsakes.push_back({q.commands->mark(), std::move(thing)});
  guard.dismiss();
  // A host that runs far ahead of the device would otherwise hold memory without bound.
  constexpr std::size_t most_keepsakes = 64;
  if (q.keepsakes.size() > most_keepsakes) q.keepsakes.front().until->wait();
  reap(q);
}

/// Waits for the work so far, without the lock meanwhile. It looks at no failure; see waiting.hpp.
inline void finish(queue_state& q, device_lock& lock) {
  const std::uint64_t target = q.begun;
  {
    const long_driver_call waiting(q.device, lock);
    q.commands->finish();
  }
  q.finished = std::max(q.finished, target);
  std::erase_if(q.device.incoming, [](const incoming_copy& copy) { return copy.serial <= copy.queue->finished; });
  q.output.flush();
  reap(q);
}

} // namespace ferry::detail
