// Finds a thread's strand on a queue, and waits for its work when the thread ends. Some drivers crash if work is
// pending when the process exits, and a static destructor is too late to wait.
#pragma once

#include <ferry/runtime/queue/waiting.hpp>
#include <ferry/runtime/support/process.hpp>

namespace ferry::detail {

/// Whether the device's lock may be taken, and its back end called.
inline bool is_alive(const device_core& device) { return !drivers_are_gone() || device.info.is_host; }

/// A failure that nobody has had stays, for whoever waits for the queue next.
[[gnu::cold]] inline void end_strand(queue_state& q, strand& ended, device_lock& lock) {
  drain(q, &ended, lock);
  ended.thread.reset();
  if (ended.was_shown()) ended.failure.reset();
  const bool is_clear = !ended.record_is_unread && ended.readings.empty();
  if (is_clear && ended.record) q.spare_records.push_back(std::move(ended.record));
  if (!ended.failure && ended.sources.empty()) ended.clear_doubts(q.finished);
  std::erase_if(q.strands, [](const std::shared_ptr<strand>& one) {
    return !one->thread && !one->failure && one->readings.empty() && !one->record;
  });
}

class thread_strands : immovable {
public:
  static void add(device_core& device, const std::shared_ptr<strand>& made) {
    if (has_ended) return;
    static thread_local thread_strands self;
    std::erase_if(self.entries_, [](const entry& old) { return old.own.expired(); });
    self.entries_.push_back({&device, made});
  }

  [[gnu::cold]] ~thread_strands() {
    has_ended = true;
    for (const entry& next : entries_) {
      if (next.own.expired() || !is_alive(*next.device)) continue;
      device_lock lock(next.device->mutex);
      const std::shared_ptr<strand> own = next.own.lock();
      if (const std::shared_ptr<queue_state> q = own ? own->queue.lock() : nullptr) end_strand(*q, *own, lock);
    }
  }

  static inline thread_local bool has_ended = false;

private:
  struct entry {
    device_core* device;
    std::weak_ptr<strand> own;
  };
  std::vector<entry> entries_;
};

[[gnu::cold]] inline const std::shared_ptr<strand>& begin_strand(queue_state& q) {
  const std::shared_ptr<strand>& made = q.strands.emplace_back(std::make_shared<strand>());
  made->queue = q.weak_from_this();
  made->thread = pthread_self();
  thread_strands::add(q.device, made);
  return made;
}

/// The reference is valid while the lock is held, and the strand for as long as the thread and the queue.
inline const std::shared_ptr<strand>& own_strand(queue_state& q) {
  for (const std::shared_ptr<strand>& one : q.strands)
    if (one->is_this_threads()) return one;
  return begin_strand(q);
}

inline work begin_work(queue_state& q, const char* purpose) { return {q, own_strand(q), purpose}; }

/// While it lives, a failure of the strand is for its own thread alone.
class claim : immovable {
public:
  explicit claim(strand& own) : own_(own) { ++own_.claims; }
  ~claim() { --own_.claims; }

private:
  strand& own_;
};

/// Waits for a call that needs its own results.
inline std::optional<std::string> wait_for_own_work(queue_state& q, device_lock& lock) {
  strand& own = *own_strand(q);
  const claim mine(own);
  return wait(q, own, wait_scope::own_work, lock);
}

} // namespace ferry::detail
