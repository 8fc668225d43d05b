// Points in a queue that the program can wait for, and time.
#pragma once

#include <ferry/runtime/api/state.hpp>
#include <ferry/runtime/queue/waiting.hpp>

namespace ferry::detail {

/// The last three are empty for an event that the program has made itself.
struct event_state {
  device_state& device;
  std::unique_ptr<marker> point;
  std::weak_ptr<queue_state> queue{};
  std::weak_ptr<strand> recorder{};
  std::uint64_t serial = 0;
};

FERRY_API std::shared_ptr<const event_state> record_event(open_queue& q) {
  const device_lock lock = lock_for_use(q.device);
  stream& commands = *q.state->commands;
  const std::shared_ptr<strand>& own = own_strand(*q.state);
  request_reading(*q.state, *own);
  if (!q.clock) q.clock = q.device.driver->make_stream(stream_timing::markers);
  q.clock->follow(*commands.mark());
  std::unique_ptr<marker> point = q.clock->mark();
  commands.follow(*point);
  if (q.device.info.traits.runs_on_wait) commands.finish();
  // The event is work too, so a wait for it leaves the queue's output for the queue's next wait.
  const std::uint64_t serial = q.state->begun++;
  return std::make_shared<event_state>(event_state{q.device, std::move(point), q.state, own, serial});
}

FERRY_API void wait_for(const event_state& event) {
  device_lock lock = lock_for_use(event.device);
  {
    const long_driver_call waiting(event.device, lock);
    event.point->wait();
  }
  const std::shared_ptr<queue_state> q = event.queue.lock();
  const std::shared_ptr<strand> recorder = event.recorder.lock();
  if (!q || !recorder) return;
  q->finished = std::max(q->finished, event.serial);
  take_readings(*q, *recorder);
  if (const std::optional<std::string> failure = take_failure(*recorder, event.serial)) raise(*failure);
}

FERRY_API bool is_done(const event_state& event) {
  const device_lock lock = lock_for_use(event.device);
  return event.point->is_done();
}

FERRY_API void follow_event(open_queue& q, const event_state& event) {
  // Devices share no context.
  if (&event.device != &q.device) return wait_for(event);
  const device_lock lock = lock_for_use(q.device);
  begin_work(*q.state, "an event").queue.commands->follow(*event.point);
}

FERRY_API std::chrono::nanoseconds time_between(const event_state& earlier, const event_state& later) {
  if (&earlier.device != &later.device) raise("the two events are on different devices, which have no clock in common");
  wait_for(earlier);
  wait_for(later);
  const device_lock lock = lock_for_use(later.device);
  return later.point->time() - earlier.point->time();
}

} // namespace ferry::detail
