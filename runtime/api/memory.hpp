// Buffers, copies and pinned memory.
#pragma once

#include <ferry/runtime/api/state.hpp>
#include <ferry/runtime/capture/managed_memory.hpp>
#include <ferry/runtime/memory/address_book.hpp>
#include <ferry/runtime/memory/copying.hpp>
#include <ferry/runtime/support/catching.hpp>

namespace ferry::detail {

inline void free_storage(device_state& device, allocation* memory) noexcept {
  // Its addresses stay in the book, so that nothing takes them for the host's.
  if (!is_alive(device)) return;
  const device_lock lock(device.mutex);
  const device_block last(memory, {&device.heap.pool});
  address_book::instance().remove(memory->addresses);
  if (memory->is_buffer && device.trace)
    or_report([&] { device.trace->note("free", "free", json::object({{"id", memory->id}})); });
}

FERRY_API std::shared_ptr<void> allocate_storage(open_queue& q, std::size_t count, std::size_t element_size,
                                                 std::size_t alignment, const call_site* made) {
  if (count == 0) return nullptr;
  device_state& device = q.device;
  std::size_t size = 0;
  if (__builtin_mul_overflow(count, element_size, &size) || size > std::size_t(-1) / 2)
    device.info.fail({count, " elements of ", element_size, " bytes are more than the ",
                      device.info.limits.max_allocation, " bytes that one allocation may have"});
  if (alignment > device_memory::alignment) size += alignment;

  device_lock lock = lock_for_use(device);
  memory_pool& pool = device.heap.pool;
  allocation* memory = (made ? pool.allocate_buffer(*q.state, size) : pool.borrow(*q.state, size)).release();
  address_book::instance().add(memory->addresses, memory);
  lock.unlock();
  std::shared_ptr<void> start(as_pointer(round_up(memory->addresses.begin, alignment)),
                              [&device, memory](void*) { free_storage(device, memory); });
  if (made && device.trace) {
    const std::string source = join({made->file, ":", static_cast<unsigned>(made->line)});
    device.trace->note("buffer", "buffer", json::object({{"id", memory->id}, {"bytes", size}, {"source", source}}));
  }
  return start;
}

FERRY_API device_state* device_with(byte_range bytes) {
  allocation* memory = owner_of(interval::of(bytes));
  return memory ? &static_cast<device_state&>(memory->device) : nullptr;
}

FERRY_API void enqueue_fill(open_queue& q, byte_range bytes, std::byte value) {
  if (bytes.size == 0) return;
  const announcement announced(q);
  const device_lock lock = lock_for_use(q.device);
  allocation* memory = owner_of(interval::of(bytes));
  assert(memory && &memory->device == &q.device);
  fill(begin_work(*q.state, "new memory"), *memory, interval::of(bytes), value);
}

/// Clearing costs a GPU as much as a launch, so small requests share one cleared block.
FERRY_API cleared_memory allocate_zeros(open_queue& q, std::size_t count, std::size_t element_size,
                                        std::size_t alignment) {
  constexpr std::size_t block_size = std::size_t{256} << 10, largest_share = block_size / 16, step = 128;
  const auto cleared = [&](std::size_t elements, std::size_t size, std::size_t aligned_to) {
    std::shared_ptr<void> memory = allocate_storage(q, elements, size, aligned_to, nullptr);
    enqueue_fill(q, {memory.get(), elements * size}, {});
    return memory;
  };
  if (count == 0 || count > largest_share / element_size || alignment > step || q.device.info.exact_memory) {
    const std::shared_ptr<void> own = cleared(count, element_size, alignment);
    return {own, {own.get(), count * element_size}};
  }

  const std::size_t size = round_up(count * element_size, step);
  // Freeing a block takes the lock, so this outlives that.
  std::shared_ptr<void> other_block;
  device_lock lock = lock_for_use(q.device);
  if (q.spare_zeros.size() < size) {
    lock.unlock();
    other_block = cleared(block_size, 1, step);
    lock.lock();
    q.zeros.swap(other_block);
    q.spare_zeros = interval::of({q.zeros.get(), block_size});
  }
  q.spare_zeros.begin += size;
  return {{q.zeros, as_pointer(q.spare_zeros.begin - size)}, {q.zeros.get(), block_size}};
}

/// For managed memory that is on the device anyway. Returns whether it has made the copy.
inline bool copy_with_mirror(open_queue& q, const host_copy& copy, completion wait, device_lock& lock,
                             std::optional<std::string>& failure) {
  const bool is_target = copy.way == direction::to_host;
  if (!managed()->is_on(q.device, copy.host_bytes(), is_target)) return false;
  await_incoming(q.device, copy.host_bytes(), lock);
  resolved_captures only;
  const area& managed_end = only.reached.emplace_back(area{copy.host_bytes(), nullptr, is_target, true});
  const std::unique_ptr<managed_visit> visit = managed()->visit(*q.state, q.device.heap, nullptr, only);
  if (!managed_end.place) return false;

  wait_on_error guard(*q.state);
  const work doing = begin_work(*q.state, "a copy");
  allocation& mirrored = *managed_end.place->memory;
  const interval bytes = managed_end.place->on_device(managed_end.bytes);
  visit->begin(doing, "a copy");
  if (is_target)
    copy_on_device(doing, copy.memory, copy.bytes, mirrored, bytes);
  else
    copy_on_device(doing, mirrored, bytes, copy.memory, copy.bytes);
  visit->end();
  if (wait == completion::if_host)
    failure = wait_for_own_work(*q.state, lock);
  else if (visit->has_results())
    finish(*q.state, lock);
  guard.dismiss();
  visit->finish_receiving(1);
  return true;
}

/// Returns the message of a kernel's failure that the caller must raise.
inline std::optional<std::string> copy_with_host(open_queue& q, const host_copy& copy, completion wait,
                                                 device_lock& lock) {
  std::optional<std::string> failure;
  if (managed() && copy_with_mirror(q, copy, wait, lock, failure)) return failure;
  // The runtime itself may read or write these bytes, ahead of the queue's order.
  if (wait == completion::if_host || copy.way == direction::to_device)
    await_incoming(q.device, copy.host_bytes(), lock);
  std::shared_ptr<void> loan =
      managed() ? managed()->lend_to_driver(copy.host_bytes(), copy.way == direction::to_host) : nullptr;
  with_data_at_stake(copy.way == direction::to_host, [&] {
    if (wait == completion::later)
      start_copy(*q.state, copy);
    else
      failure = copy_and_wait(*q.state, q.device.heap, copy, lock);
  });
  if (loan && wait == completion::later) keep_until_done(*q.state, std::move(loan));
  return failure;
}

FERRY_API void enqueue_copy(open_queue& q, byte_range from, void* to, completion wait) {
  const interval source = interval::of(from), target = interval::of({to, from.size});
  allocation *from_memory = owner_of(source), *to_memory = owner_of(target);
  for (const allocation* memory : {from_memory, to_memory})
    if (memory && &memory->device != &q.device)
      q.device.info.fail(
          {"cannot copy a buffer that lives on '", memory->device.info.name, "'; use a queue of that device"});

  const announcement announced(q);
  device_lock lock = lock_for_use(q.device);
  std::optional<std::string> failure;
  if (from_memory && to_memory) {
    copy_between_buffers(*q.state, q.device.heap, *from_memory, source, *to_memory, target);
  } else if (from_memory) {
    failure = copy_with_host(q, {direction::to_host, *from_memory, source, as_pointer(target.begin)}, wait, lock);
  } else if (to_memory) {
    failure = copy_with_host(q, {direction::to_device, *to_memory, target, as_pointer(source.begin)}, wait, lock);
  } else {
    await_incoming(q.device, source, lock);
    failure = wait_for_own_work(*q.state, lock);
    lock.unlock();
    if (!failure) std::memmove(to, from.data, from.size);
  }
  if (failure) raise(*failure);
}

/// The word before the user's pinned memory.
inline device_state*& owner_of_pinned(void* memory) { return static_cast<device_state**>(memory)[-1]; }

FERRY_API void* allocate_pinned(open_queue& q, std::size_t bytes, std::size_t alignment) {
  const device_lock lock = lock_for_use(q.device);
  void* memory = q.device.heap.pinned.allocate(*q.state, bytes, alignment);
  owner_of_pinned(memory) = &q.device;
  return memory;
}

FERRY_API void free_pinned(void* memory) noexcept {
  // The memory itself may have gone with the driver.
  if (drivers_are_gone()) return;
  device_state& device = *owner_of_pinned(memory);
  or_report([&] {
    const device_lock lock(device.mutex);
    device.heap.pinned.free(memory);
  });
}

} // namespace ferry::detail
