// Device memory and copies, as bytes.
#pragma once

#include <ferry/queue.hpp>

#include <span>

namespace ferry::detail {

struct zeroed {};

/// Memory for the length of one algorithm. It may go back to the pool while work that uses it is pending.
template <class T> class scratch {
public:
  scratch(queue& q, std::size_t size)
      : memory_(allocate_storage(access::state(q), size, sizeof(T), alignof(T), nullptr)), size_(size) {}
  scratch(queue& q, std::size_t size, zeroed)
      : memory_(allocate_zeros(access::state(q), size, sizeof(T), alignof(T)).start), size_(size) {}
  T* data() const { return static_cast<T*>(memory_.get()); }
  std::span<T> span() const { return {data(), size_}; }

private:
  std::shared_ptr<void> memory_;
  std::size_t size_;
};

inline bool is_device_memory(const void* address) { return device_with({address, 0}) != nullptr; }

/// `bytes` must lie in device memory.
inline void zero_bytes(queue& q, byte_range bytes) { enqueue_fill(access::state(q), bytes, {}); }

/// With no queue, uses the default queue of the device that has the data.
inline void copy_bytes(queue* q, byte_range from, byte_range to, completion wait) {
  if (to.size < from.size) throw_short_copy(from.size, to.size);
  if (from.size == 0) return;
  void* const target = const_cast<void*>(to.data);
  device_state *const source_device = device_with(from), *const target_device = device_with({target, from.size});
  if (!source_device || !target_device || source_device == target_device) {
    device_state* owner = source_device ? source_device : target_device;
    queue& chosen = q ? *q : owner ? default_queue_of(*owner) : default_queue();
    return enqueue_copy(access::state(chosen), from, target, wait);
  }

  // Devices share no context, so the bytes pass through the host.
  const auto queue_on = [q](device_state& device) -> open_queue& {
    return access::state(q && &device_of(access::state(*q)) == &device ? *q : default_queue_of(device));
  };
  std::string between(from.size, '\0');
  enqueue_copy(queue_on(*source_device), from, between.data(), completion::if_host);
  enqueue_copy(queue_on(*target_device), {between.data(), from.size}, target, completion::if_host);
}

template <class T> T read_back(queue& q, const T* on_device) {
  T value{};
  copy_bytes(&q, {on_device, sizeof(T)}, {&value, sizeof(T)}, completion::if_host);
  return value;
}

} // namespace ferry::detail
