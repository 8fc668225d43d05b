// Devices and queues. With FERRY_HOST_ONLY, the host is the only back end.
#pragma once

#include <ferry/runtime/api/forks.hpp>
#include <ferry/runtime/backend/host/device.hpp>
#ifndef FERRY_HOST_ONLY
#include <ferry/runtime/api/discovery.hpp>
#endif

namespace ferry::detail {

#ifdef FERRY_HOST_ONLY
/// A trace describes captures, which only the plugin knows.
inline trace_file* host_trace() { return nullptr; }
FERRY_API std::vector<device_state*> list_devices() { return {&host_state()}; }
FERRY_API device_state& default_state() { return host_state(); }
FERRY_API void set_default_state(device_state&) {}
#else
inline trace_file* host_trace() { return trace_file::instance(); }
FERRY_API std::vector<device_state*> list_devices() {
  return opencl_devices().empty() ? std::vector{&host_state()} : opencl_devices();
}
FERRY_API device_state& default_state() { return default_of_all_devices(); }
FERRY_API void set_default_state(device_state& chosen) { chosen_device = &chosen; }
#endif

[[gnu::cold]] inline device_state& make_host_state() {
  const runtime_scope own_allocations;
  watch_for_forks();
  auto made = std::make_unique<device_state>(std::make_unique<host_backend>(), host_trace());
  // Another thread may have been quicker.
  device_state* known = nullptr;
  return known_host.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

FERRY_API device_state& host_state() {
  device_state* const known = known_host;
  return known ? *known : make_host_state();
}

FERRY_API const device_info& info_of(const device_state& device) { return device.info; }
FERRY_API image image_of(const device_state& device) { return device.driver->chosen_image(); }
FERRY_API std::atomic<void*>& default_queue_slot(device_state& device) { return device.default_queue; }

[[gnu::cold]] FERRY_API std::shared_ptr<open_queue> make_queue(device_state& device, bool times_markers) {
  const runtime_scope own_allocations;
  return std::make_shared<open_queue>(device, times_markers ? stream_timing::markers : stream_timing::nothing);
}
FERRY_API device_state& device_of(const open_queue& q) { return q.device; }

FERRY_API void wait_for(open_queue& q) {
  // All work was waited for before that.
  if (drivers == driver_phase::shut_down && !q.device.info.is_host) return;
  const announcement announced(q, announcement::purpose::wait);
  device_lock lock = lock_for_use(q.device);
  if (const std::optional<std::string> failure = wait(*q.state, *own_strand(*q.state), wait_scope::whole_queue, lock))
    raise(*failure);
}

FERRY_API std::shared_ptr<const marker> mark_queue(open_queue& q) {
  const device_lock lock = lock_for_use(q.device);
  return q.state->commands->mark();
}

} // namespace ferry::detail
