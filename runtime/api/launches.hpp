// Launches, and the steps that they make up.
#pragma once

#include <ferry/runtime/api/state.hpp>
#include <ferry/runtime/launch/persistent.hpp>
#include <ferry/runtime/support/open_call.hpp>
#include <ferry/runtime/trace/steps.hpp>
#ifndef FERRY_HOST_ONLY
#include <ferry/runtime/launch/launch.hpp>
#endif

namespace ferry::detail {

/// `step` is the same on every device, and `label` is for the user. The device's lock must not be held.
[[gnu::cold]] inline void record_results(open_queue& q, const std::string& step, const std::string& label,
                                         const std::vector<result_range>& results) {
  json ranges = json::array();
  for (const result_range& range : results) {
    std::string bytes(range.bytes.size(), '\0');
    enqueue_copy(q, {as_pointer(range.bytes.begin), bytes.size()}, bytes.data(), completion::if_host);
    ranges.add(json::object({{"name", range.name}, {"element", range.element}, {"data", base64(bytes)}}));
  }
  q.device.trace->note(label, "contents", json::object({{"step", step}, {"ranges", ranges}}));
}

#ifndef FERRY_HOST_ONLY
// It has a frame of its own, below all of the program's variables; see `capture_inputs::stack_floor`.
[[gnu::noinline]]
#endif
FERRY_API void enqueue_kernel(open_queue& q, const launch_request& request) {
  if (request.size[0] == 0 || request.size[1] == 0 || request.size[2] == 0) return;
  const announcement announced(q);
  device_lock lock = lock_for_use(q.device);
  // The host is a standard call's last resort, so its captures are not checked there.
  if (!request.image || (q.device.info.is_host && this_call)) {
    if (!q.device.info.is_host)
      q.device.info.fail("a kernel that was built with FERRY_HOST_ONLY runs only on the host");
    return q.state->commands->run({.request = &request}, {});
  }
#ifdef FERRY_HOST_ONLY
  raise("a kernel for devices has met a runtime that was built with FERRY_HOST_ONLY; build all of the program one way");
#else
  if (!q.device.kernels) q.device.kernels = new device_kernels;
  const auto results = run_launch(*q.state, q.device.heap, *q.device.kernels, request, q.is_urgent, lock);
  lock.unlock();
  if (results) record_results(q, *this_step.location, "launch at " + *this_step.location, *results);
#endif
}

#ifdef FERRY_HOST_ONLY
FERRY_API void build_kernel(open_queue&, const char*) {}
FERRY_API void finish_builds() {}
FERRY_API void pause_builds(bool) {}
#else
FERRY_API void build_kernel(open_queue& q, const char* descriptor) {
  device_lock lock = lock_for_use(q.device);
  if (!q.device.kernels) q.device.kernels = new device_kernels;
  if (!q.device.info.is_host) build_all_forms(q.device, *q.device.kernels, descriptor, lock);
}
FERRY_API void finish_builds() { background_builds::instance().finish(); }
FERRY_API void pause_builds(bool pauses) { background_builds::instance().pause(pauses); }
#endif

FERRY_API bool groups_can_wait(const open_queue& q) { return groups_can_wait(q.device.info); }

FERRY_API persistent_shape shape_for_persistent(const open_queue& q, std::size_t group_size) {
  return shape_for_persistent(q.device.info, group_size);
}

FERRY_API open_step begin_step(open_queue& q) {
  const device_lock lock = lock_for_use(q.device);
  std::atomic<unsigned>& claims = own_strand(*q.state)->claims;
  ++claims;
  const bool is_outermost = ++this_step.depth == 1;
  return {&claims, is_outermost && q.device.trace && q.device.trace->has_contents};
}

FERRY_API void end_step(const open_step& step) noexcept {
  --this_step.depth;
  --*step.claims;
}

FERRY_API void record_step(open_queue& q, const char* name, const char* role, char letter, byte_range bytes) {
  if (bytes.size == 0) return;
  const std::string label = this_step.location ? join({name, " at ", *this_step.location}) : name;
  record_results(q, join({name, " ", role}), label, {{role, {letter}, interval::of(bytes)}});
}

} // namespace ferry::detail
