// The whole runtime under FERRY_HOST_ONLY: one device, plain memory, and no OpenCL or plugin.
#pragma once

#include <ferry/runtime/common.hpp>

#include <cstring>

namespace ferry::detail {

struct device_state {
  static device_state& instance() {
    static auto* const state = new device_state;
    return *state;
  }

  std::string name = "host";
  device_limits limits = host_limits();
  std::mutex mutex; ///< Launches and copies take turns.
};

struct queue_state {};

FERRY_API void enqueue_kernel(queue&, const kernel_image*, const void* closure, const launch_request& request) {
  if (std::ranges::find(request.size, 0U) != request.size.end()) return;
  if (this_item.thread) raise("a kernel cannot launch another");
  const std::lock_guard lock(device_state::instance().mutex);
  run_on_host(request, closure, "a kernel");
}

FERRY_API void* allocate_pinned(std::size_t bytes, std::size_t alignment) {
  const std::size_t limit = device_state::instance().limits.max_allocation;
  void* memory = bytes <= limit ? allocate_on_host(bytes, alignment) : nullptr;
  if (!memory)
    raise("on 'host': out of memory for " + std::to_string(bytes) + " bytes; the machine has " + std::to_string(limit));
  return memory;
}
FERRY_API void free_pinned(void* memory) noexcept { std::free(memory); }

FERRY_API storage::storage(queue&, std::size_t count, std::size_t element_size, std::size_t alignment,
                           const call_site*) {
  if (count == 0) return;
  const std::size_t size = count > SIZE_MAX / element_size ? SIZE_MAX : count * element_size;
  memory_ = {data_ = allocate_pinned(size, alignment), free_pinned};
}

FERRY_API void copy_bytes(queue*, byte_range from, byte_range to, completion) {
  require_room_for_copy(from, to);
  const std::lock_guard lock(device_state::instance().mutex);
  if (from.size != 0) std::memmove(const_cast<void*>(to.data), from.data, from.size);
}

FERRY_API void zero_bytes(queue&, byte_range bytes) {
  if (bytes.size != 0) std::memset(const_cast<void*>(bytes.data), 0, bytes.size);
}

FERRY_API bool is_device_memory(const void*) { return false; }
FERRY_API bool groups_can_wait(const queue&) { return true; }
FERRY_API statistics current_statistics() { return {}; }

FERRY_API persistent_shape shape_for_persistent(const queue&, const options& settings) {
  const group_shape& asked = settings.group_size;
  return {host_threads(), std::max<std::size_t>(asked.x * asked.y * asked.z, 1), cpu_patience};
}

// A trace describes captures, which only the plugin knows.
FERRY_API traced_step::traced_step(queue& q, const char* name) : queue_(q), name_(name) {}
FERRY_API traced_step::~traced_step() { (void)queue_, (void)name_; }
FERRY_API void traced_step::record(const char*, char, byte_range) const {}

} // namespace ferry::detail

namespace ferry {

FERRY_API const std::string& device::name() const { return state_->name; }
FERRY_API const std::string& device::platform_name() const { return state_->name; }
FERRY_API bool device::is_gpu() const { return false; }
FERRY_API bool device::is_host() const { return true; }
FERRY_API const device_limits& device::limits() const { return state_->limits; }
FERRY_API const device_features& device::features() const { return detail::host_features; }
FERRY_API image device::image() const { return image::host; }

FERRY_API device host_device() { return detail::access::wrap(detail::device_state::instance()); }
FERRY_API std::vector<device> devices() { return {host_device()}; }
FERRY_API device default_device() { return host_device(); }
FERRY_API void set_default_device(device) {}

FERRY_API queue::queue() = default;
FERRY_API queue::queue(ferry::device) {}
FERRY_API void queue::wait() { const std::lock_guard lock(detail::device_state::instance().mutex); }
FERRY_API device queue::device() const { return host_device(); }

FERRY_API queue& default_queue() {
  static auto* const only = new queue;
  return *only;
}

} // namespace ferry
