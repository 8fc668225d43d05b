// What stands behind a `ferry::device` and a `ferry::queue`.
#pragma once

#include <ferry/runtime/api/api.hpp>
#include <ferry/runtime/memory/heap.hpp>
#include <ferry/runtime/queue/right_of_way.hpp>

namespace ferry::detail {

struct device_kernels;

struct device_state : device_core {
  device_state(std::unique_ptr<backend> driver, trace_file* trace) : device_core(std::move(driver), trace) {}

  device_heap heap{*this};
  device_kernels* kernels = nullptr; ///< Made by the first launch that has an image.
  std::atomic<void*> default_queue{nullptr};
  right_of_way way;
};

/// Takes the device's lock, if this thread of this process can use the device.
inline device_lock lock_for_use(device_state& device) {
  if (device.info.is_host) {
    if (this_item.thread) raise("a kernel cannot launch another, use a queue, or make a buffer");
  } else if (drivers_are_gone()) {
    device.info.fail(drivers == driver_phase::inherited
                         ? "a child of fork cannot use the drivers that its parent has loaded; fork before Ferry first "
                           "uses a device, run another program with exec, or use ferry::host_device()"
                         : "the process is ending, and the driver has shut down; use the device before main returns");
  }
  return device_lock(device.mutex);
}

/// Memory keeps a queue's state alive too, so the user's handles share one of these instead.
struct open_queue : immovable {
  open_queue(device_state& on, stream_timing timing) : device(on) {
    const device_lock lock = lock_for_use(device);
    state = queue_state::make(device, timing);
  }

  open_queue(device_state& on, std::unique_ptr<stream> commands) : device(on) {
    const device_lock lock = lock_for_use(device);
    state = queue_state::make(device, std::move(commands));
  }

  [[gnu::cold]] ~open_queue() {
    if (is_urgent) --device.way.urgent_queues;
    if (!is_alive(device)) {
      // The state would call the driver as it goes, so it is made to own itself.
      state->keepsakes.push_back({nullptr, state});
      state->keepsakes.push_back({nullptr, std::move(clock)});
      return;
    }
    device_lock lock(device.mutex);
    drain(*state, nullptr, lock);
    for (const std::shared_ptr<strand>& one : state->strands) {
      one->clear_doubts(state->begun);
      one->record.reset();
    }
    state->spare_records.clear();
    state->output.release();
    state.reset();
  }

  device_state& device;
  std::shared_ptr<queue_state> state;
  std::unique_ptr<stream> clock; ///< Times its events, since timing slows all of a stream's commands on some GPUs.
  /// Memory that has been cleared, and its end that nobody has had yet. The device's lock guards both.
  std::shared_ptr<void> zeros;
  interval spare_zeros{};
  bool is_urgent = false; ///< It has high priority.
};

/// Encloses a call that uses a queue, and its hold of the device's lock. Kernels make way if the queue is urgent.
class announcement : immovable {
public:
  /// Kernels stay away during a wait too, since a CPU's driver may give their groups to the thread that waits.
  enum class purpose : unsigned char { work, wait };

  explicit announcement(open_queue& q, purpose what = purpose::work)
      : urgent_(q.is_urgent ? begin(q, what) : nullptr), what_(what) {}
  ~announcement() {
    if (urgent_) end(*urgent_, what_);
  }

private:
  [[gnu::noinline]] static open_queue* begin(open_queue& q, purpose what) {
    if (!is_alive(q.device)) return nullptr;
    q.device.way.begin_call(what == purpose::work);
    return &q;
  }
  [[gnu::cold, gnu::noinline]] static void end(open_queue& q, purpose what) noexcept {
    const runtime_scope own_allocations;
    const bool is_done = what == purpose::wait || q.device.info.is_host || q.device.info.traits.runs_on_wait;
    std::unique_ptr<marker> last;
    if (!is_done) or_report([&] { last = q.state->commands->mark(); });
    or_report([&] { q.device.way.end_call(std::move(last)); });
  }

  open_queue* const urgent_;
  const purpose what_;
};

} // namespace ferry::detail
