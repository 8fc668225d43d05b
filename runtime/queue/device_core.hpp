// What all queues of one device have in common.
#pragma once

#include <ferry/runtime/heap/runtime_scope.hpp>
#include <ferry/runtime/queue/host_blocks.hpp>
#include <ferry/runtime/trace/trace_file.hpp>

#include <condition_variable>
#include <mutex>

namespace ferry::detail {

struct queue_state;

/// A form that has been loaded. Its kernels name it by its place in `device_core::forms` when they fail or print.
struct known_form {
  const descriptor* kernel;
  const form* code;
};

/// Host memory that a copy is still to fill.
struct incoming_copy {
  interval bytes;
  std::shared_ptr<queue_state> queue;
  std::uint64_t serial;
};

struct device_core : immovable {
  explicit device_core(std::unique_ptr<backend> given, trace_file* trace = nullptr)
      : driver(std::move(given)), info(driver->info), trace(trace) {}

  const known_form* form_with(std::uint32_t id) const { return id < forms.size() ? &forms[id] : nullptr; }

  const std::unique_ptr<backend> driver;
  const device_info& info;
  trace_file* const trace; ///< Null if tracing is off.

  /// Guards all else that the runtime keeps for the device: its queues, its memory and its kernels. A thread lets go
  /// of it to build a program, and to wait unless the same command needs the result to go on.
  std::mutex mutex;
  std::vector<std::weak_ptr<queue_state>> queues;
  std::vector<known_form> forms;
  std::vector<incoming_copy> incoming;
  host_block_pool host_blocks;

  /// No build starts while a `fork` waits for those that run.
  std::size_t running_builds = 0, waiting_forks = 0;
  std::condition_variable builds_changed;
};

/// What a thread allocates for as long as this lives is the runtime's or the driver's, and is never protected.
struct device_lock : private runtime_scope, std::unique_lock<std::mutex> {
  using std::unique_lock<std::mutex>::unique_lock;
};

/// Lets go of the device's lock for as long as it lives, unless the driver takes only one thread at a time.
class long_driver_call : immovable {
public:
  long_driver_call(const device_core& device, device_lock& lock)
      : lock_(device.info.traits.runs_on_wait ? nullptr : &lock) {
    if (lock_) lock_->unlock();
  }
  ~long_driver_call() {
    if (lock_) lock_->lock();
  }

private:
  device_lock* lock_;
};

} // namespace ferry::detail
