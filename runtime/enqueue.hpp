// Where a launch enters the runtime: it repeats a past one, or is planned anew.
#pragma once

#include <ferry/runtime/dispatch.hpp>

namespace ferry::detail {

inline void repeat(past_launch& past, queue_state& q, const std::string& location) {
  q.begin_work("captures");
  for (const past_launch::buffer_use& use : past.uses) q.use(*use.buffer, use.bytes, use.writes);
  for (const past_launch::input& input : past.inputs) past.call.words[input.word] = read_host(input.at, input.size);
  q.may_have_failed |= past.may_fail;
  q.may_have_printed |= past.may_print;
  past.call.code->pass(past.call.pointers);
  q.run(past.call, location);
  if (q.device.quirk.runs_on_wait) q.wait_locked();
}

FERRY_API void enqueue_kernel(queue& q, const kernel_image* image, const void* closure, const launch_request& request) {
  if (std::ranges::find(request.size, 0U) != request.size.end()) return;
  queue_state& state = access::state(q);
  std::unique_lock lock(state.device.mutex);
  loaded_kernel& kernel = state.device.resources->kernels.of(*image);
  if (past_launch* past = kernel.history.find(state.id, *image, closure, request))
    return repeat(*past, state, kernel.description.location);
  totals.launches_planned.fetch_add(1, std::memory_order_relaxed);
  // Shared by the device's launches so that it need not allocate. A launch is done with it before it waits.
  if (!state.device.resources->captures) state.device.resources->captures = std::make_shared<capture_set>();
  dispatch one(state, *image, request, kernel, *state.device.resources->captures);
  one.run(closure, lock);
  lock.unlock();
  if (one.results) record_results(q, one.location(), "launch at " + one.location(), *one.results);
}

} // namespace ferry::detail
