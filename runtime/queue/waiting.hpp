// Waits for a queue, and decides which failure the waiting thread hears of.
//
// A thread always hears of its own, once. It hears of another thread's only if that concerns it: it has used a buffer
// that the other wrote, or it waits for the whole queue. That happens once for each thread, and takes nothing from
// the owner.
#pragma once

#include <ferry/runtime/queue/failures.hpp>

namespace ferry::detail {

enum class wait_scope : unsigned char { own_work, whole_queue };

/// Another strand whose failure the waiting thread would hear of.
struct concern {
  std::shared_ptr<queue_state> queue;
  std::shared_ptr<strand> other;
  std::uint64_t serial = 0; ///< All its work up to here has been looked at.
};

inline std::vector<concern> concerns_of(const queue_state& q, const strand& own, wait_scope scope) {
  std::vector<concern> found;
  const auto consider = [&](const std::shared_ptr<strand>& other, std::uint64_t serial) {
    if (!other || other.get() == &own || !other->is_in_doubt(serial)) return;
    if (other->claims != 0 && !other->is_this_threads()) return;
    for (const concern& known : found)
      if (known.other == other) return;
    if (std::shared_ptr<queue_state> its_queue = other->queue.lock()) found.push_back({std::move(its_queue), other});
  };
  const auto consider_sources = [&](const strand& reader) {
    for (const strand::source& source : reader.sources) consider(source.writer.lock(), source.serial);
  };

  consider_sources(own);
  if (scope == wait_scope::whole_queue && own.claims == 0)
    for (const std::shared_ptr<strand>& other : q.strands) consider(other, q.begun);
  // The list grows as it is read.
  for (std::size_t done = 0; done < found.size();) consider_sources(*found[done++].other);
  return found;
}

/// Takes the failure of a strand that has been looked at up to `serial`, if this thread should hear of it.
inline std::optional<std::string> take_failure(strand& from, std::uint64_t serial) {
  std::optional<std::string> heard;
  if (from.is_this_threads() || !from.thread)
    heard = std::exchange(from.failure, std::nullopt);
  else if (from.failure && from.show_to_this_thread())
    heard = from.failure;
  if (!from.failure && from.sources.empty()) from.clear_doubts(serial);
  return heard;
}

/// Waits for the queue's work so far. Returns the message of a failure that the caller must raise.
inline std::optional<std::string> wait(queue_state& q, strand& own, wait_scope scope, device_lock& lock) {
  std::vector<concern> concerns = concerns_of(q, own, scope);
  request_reading(q, own);
  for (concern& next : concerns) {
    request_reading(*next.queue, *next.other);
    next.serial = next.queue->begun;
  }
  const std::uint64_t serial = q.begun;
  finish(q, lock);
  take_readings(q, own);

  // The earliest cause comes first, as it may explain the others. Those that stay are for the next wait.
  for (; !concerns.empty(); concerns.pop_back()) {
    const concern& next = concerns.back();
    if (!next.other->readings.empty() && next.serial > next.queue->finished) finish(*next.queue, lock);
    take_readings(*next.queue, *next.other);
    if (own.failure) continue;
    if (std::optional<std::string> heard = take_failure(*next.other, next.serial)) return heard;
  }
  if (!own.failure) own.sources.clear();
  return take_failure(own, serial);
}

/// For a queue or a thread that ends: nothing can be thrown, so failures go to stderr.
/// With no strand given, it covers all of the queue's.
[[gnu::cold]] inline void drain(queue_state& q, const strand* only, device_lock& lock) noexcept {
  or_report([&] {
    const auto is_covered = [&](const std::shared_ptr<strand>& one) { return !only || one.get() == only; };
    for (const std::shared_ptr<strand>& one : q.strands)
      if (is_covered(one)) request_reading(q, *one);
    if (q.finished != q.begun || q.is_exposed) finish(q, lock);
    for (const std::shared_ptr<strand>& one : q.strands) {
      if (!is_covered(one)) continue;
      take_readings(q, *one);
      if (one->failure && !one->was_shown() && !std::exchange(one->was_reported, true)) report(*one->failure);
    }
  });
}

} // namespace ferry::detail
