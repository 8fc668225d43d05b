// Hands OpenCL's handles to the program, and makes devices, queues, events and buffers of the program's own.
#pragma once

#include <ferry/runtime/api/discovery.hpp>
#include <ferry/runtime/api/events.hpp>
#include <ferry/runtime/api/memory.hpp>
#include <ferry/runtime/backend/opencl/adoption.hpp>

namespace ferry::detail {

inline opencl_backend& opencl_of(const device_core& device) {
  if (device.info.is_host) raise("the host device has no OpenCL handles");
  return static_cast<opencl_backend&>(*device.driver);
}

FERRY_API void* expose_device(device_state& device) { return opencl_of(device).id(); }

FERRY_API void* expose_context(device_state& device) {
  const device_lock lock = lock_for_use(device);
  return opencl_of(device).context();
}

FERRY_API void* expose_queue(open_queue& q) {
  opencl_of(q.device);
  const device_lock lock = lock_for_use(q.device);
  q.state->is_exposed = true;
  return static_cast<opencl_stream&>(*q.state->commands).queue();
}

FERRY_API void* expose_event(const event_state& event) {
  opencl_of(event.device);
  return static_cast<const opencl_marker&>(*event.point).event.get();
}

/// Other code may now use the memory on any exposed queue. Work on the only such queue is in order with that.
inline void await_users(allocation& memory, device_lock& lock) {
  std::size_t exposed = 0;
  for_each_exposed_queue(memory.device, [&](queue_state&) { ++exposed; });
  for (const pending_use& use : std::vector(memory.users.uses))
    if (!use.is_done() && !(use.queue->is_exposed && exposed == 1)) finish(*use.queue, lock);
}

FERRY_API void* expose_memory(const void* start) {
  allocation* const memory = owner_of(interval::of({start, 0}));
  if (!memory) return nullptr;
  opencl_of(memory->device);
  if (address_of(start) != memory->addresses.begin)
    raise("a buffer whose elements are aligned to more than 128 bytes has no handle");
  device_lock lock = lock_for_use(static_cast<device_state&>(memory->device));
  memory->users.is_exposed = true;
  await_users(*memory, lock);
  return as_object(memory->device.info, *memory->memory);
}

FERRY_API device_state& adopt_device(void* context, void* device) {
  opencl_devices();
  const runtime_scope own_allocations;
  static std::mutex adopting;
  const std::lock_guard only_one(adopting);
  for (device_state* known : *known_devices) {
    const device_lock lock = lock_for_use(*known);
    if (context && opencl_of(*known).id() == device && opencl_of(*known).has_context(static_cast<cl_context>(context)))
      return *known;
  }
  device_state* const made =
      new_device(backend_in(static_cast<cl_context>(context), static_cast<cl_device_id>(device)));
  // Other threads may be reading the old list, so that stays.
  auto* all = new std::vector(*known_devices);
  all->push_back(made);
  known_devices = all;
  return *made;
}

FERRY_API std::shared_ptr<open_queue> adopt_queue(void* queue) {
  auto* const handle = static_cast<cl_command_queue>(queue);
  const auto [context, id] = place_of_queue(handle);
  device_state& device = adopt_device(context, id);
  const runtime_scope own_allocations;
  auto made = std::make_shared<open_queue>(device, stream_over(opencl_of(device), handle));
  expose_queue(*made);
  return made;
}

FERRY_API std::shared_ptr<const event_state> adopt_event(device_state& device, void* event) {
  const device_lock lock = lock_for_use(device);
  return std::make_shared<event_state>(
      event_state{device, marker_over(opencl_of(device), static_cast<cl_event>(event))});
}

/// Launches take two buffers to be apart.
inline void refuse_if_in_use(const device_core& device, cl_mem memory) {
  const object_storage wanted(memory);
  address_book::instance().for_each([&](const allocation& known) {
    if (&known.device == &device && wanted.overlaps(*known.memory))
      device.info.fail("a buffer has some of this memory already; use that buffer, or a span of it");
  });
}

FERRY_API std::shared_ptr<void> adopt_memory(device_state& device, void* memory, std::size_t element_size,
                                             std::size_t alignment, std::size_t& count) {
  if (alignment > device_memory::alignment)
    raise("adopted memory cannot hold elements that are aligned to more than 128 bytes");
  device_lock lock = lock_for_use(device);
  std::unique_ptr<device_memory> given = memory_over(opencl_of(device), static_cast<cl_mem>(memory));
  refuse_if_in_use(device, static_cast<cl_mem>(memory));
  count = given->addresses.size() / element_size;
  allocation* const made = device.heap.pool.adopt_buffer(std::move(given)).release();
  made->users.is_exposed = true;
  address_book::instance().add(made->addresses, made);
  lock.unlock();
  return {as_pointer(made->addresses.begin), [&device, made](void*) { free_storage(device, made); }};
}

} // namespace ferry::detail
