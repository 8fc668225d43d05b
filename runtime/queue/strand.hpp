// A strand is the work that one thread gives to one queue. Each has a failure record of its own, so a failure is
// never taken from the thread whose launch it was.
#pragma once

#include <ferry/runtime/queue/device_core.hpp>

#include <pthread.h>

namespace ferry::detail {

/// Unlike a `pthread_t`, it is never used again.
FERRY_DETAIL_SHARED inline std::uint64_t this_threads_id() {
  static thread_local const std::uint64_t id = new_id();
  return id;
}

struct strand : immovable {
  /// A copy of the record that is on its way to the host.
  struct reading {
    host_block bytes;
    std::uint64_t serial;
  };
  /// Another strand's work, up to a serial, that wrote what this one has used.
  struct source {
    std::weak_ptr<strand> writer;
    std::uint64_t serial;
  };

  bool is_this_threads() const { return thread && pthread_equal(*thread, pthread_self()); }

  bool was_shown() const { return !shown_to.empty(); }
  /// Returns false if this thread has had the failure already.
  bool show_to_this_thread() {
    const bool is_new = std::find(shown_to.begin(), shown_to.end(), this_threads_id()) == shown_to.end();
    if (is_new) shown_to.push_back(this_threads_id());
    return is_new;
  }

  /// Whether work up to this serial may have failed, or used the results of some that did, and nobody knows yet.
  bool is_in_doubt(std::uint64_t serial) const { return first_doubt_ != 0 && first_doubt_ <= serial; }
  void add_doubt(std::uint64_t serial) {
    if (first_doubt_ == 0) first_doubt_ = serial;
    last_doubt_ = serial;
  }
  void clear_doubts(std::uint64_t serial) {
    if (is_in_doubt(serial)) first_doubt_ = last_doubt_ <= serial ? 0 : serial + 1;
  }

  const std::uint64_t id = new_id();
  std::weak_ptr<queue_state> queue;
  std::optional<pthread_t> thread; ///< Empty once it has ended.
  /// The calls in progress that will wait for their own launches. Meanwhile no other thread hears of a failure.
  std::atomic<unsigned> claims{0};

  std::unique_ptr<device_memory> record; ///< A `failure_record`, once a kernel has needed one.
  bool record_is_unread = false;
  std::vector<reading> readings;
  std::vector<source> sources;

  std::optional<std::string> failure;  ///< Until the strand's own thread has had it.
  std::vector<std::uint64_t> shown_to; ///< The other threads that have had it, by `this_threads_id`.
  bool was_reported = false;           ///< It is on stderr.

private:
  std::uint64_t first_doubt_ = 0, last_doubt_ = 0;
};

} // namespace ferry::detail
