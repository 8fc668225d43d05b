// Explicit copies, and pinned host memory.
#pragma once

#include <ferry/runtime/allocator.hpp>
#include <ferry/runtime/common.hpp>
#include <ferry/runtime/discovery.hpp>
#include <ferry/runtime/staging.hpp>

#include <cstring>

namespace ferry::detail {

/// The allocation that holds all of `bytes`; null if they are on the host.
inline allocation* owner_of(interval bytes) {
  allocation* memory = address_book::instance().find(bytes.begin);
  if (memory && bytes.end > memory->addresses.end)
    raise("a range reaches " + std::to_string(bytes.end - memory->addresses.end) + " bytes past the end of its buffer");
  return memory;
}

FERRY_API bool is_device_memory(const void* address) {
  return address_book::instance().find(reinterpret_cast<std::uintptr_t>(address)) != nullptr;
}

FERRY_API void zero_bytes(queue& q, byte_range bytes) {
  if (bytes.size == 0) return;
  queue_state& state = access::state(q);
  const std::lock_guard lock(state.device.mutex);
  state.begin_work("new memory");
  state.zero(*owner_of(interval::of(bytes)), interval::of(bytes));
}

FERRY_API void copy_bytes(queue* q, byte_range from, byte_range to, completion wait) {
  require_room_for_copy(from, to);
  if (from.size == 0) return;
  const interval source = interval::of(from), target = interval::of({to.data, from.size});
  allocation *from_memory = owner_of(source), *to_memory = owner_of(target);
  if (!from_memory && !to_memory) {
    (q ? *q : default_queue()).wait();
    std::memmove(as_pointer(target.begin), from.data, from.size);
    return;
  }
  if (from_memory && to_memory && &from_memory->device != &to_memory->device) {
    // Devices share no context, so the bytes pass through the host.
    std::vector<std::byte> between(from.size);
    const auto queue_for = [&](const allocation* memory) {
      return q && &access::state(*q).device == &memory->device ? q : nullptr;
    };
    copy_bytes(queue_for(from_memory), from, {between.data(), from.size}, completion::if_host);
    copy_bytes(queue_for(to_memory), {between.data(), from.size}, to, completion::if_host);
    return;
  }

  device_state& device = (from_memory ? from_memory : to_memory)->device;
  queue_state& state = access::state(q ? *q : default_queue_of(device));
  if (&state.device != &device)
    state.device.fail("cannot copy a buffer that lives on '" + device.name + "'; use a queue of that device");
  std::unique_lock lock(device.mutex);
  state.begin_work("a copy");
  if (from_memory && to_memory) {
    if (!source.overlaps(target)) return state.copy(*from_memory, source, *to_memory, target.begin);
    const pooled_block between = borrow(state, from.size);
    state.copy(*from_memory, source, *between, between->addresses.begin);
    return state.copy(*between, {between->addresses.begin, between->addresses.begin + from.size}, *to_memory,
                      target.begin);
  }
  const direction way = from_memory ? direction::to_host : direction::to_device;
  allocation& memory = from_memory ? *from_memory : *to_memory;
  const std::uintptr_t at = from_memory ? source.begin : target.begin;
  std::byte* host = as_pointer(from_memory ? target.begin : source.begin);
  const data_at_stake stake(way == direction::to_host);
  if (wait == completion::later) {
    wait_on_error guard(state);
    state.transfer(way, memory, at, host, from.size);
    if (!device.is_host) device.check(clFlush(state.handle.get()), "clFlush");
    return guard.dismiss();
  }
  // A staged transfer holds the lock, so it should not have kernels to wait for.
  std::string failure = staged_transfer::pays(state, host, from.size) ? state.finish(lock) : "";
  state.begin_work("a copy");
  wait_on_error guard(state);
  std::optional<awaited_read> read;
  if (way == direction::to_host && from.size <= awaited_read::small)
    read.emplace(state, memory, at, host, from.size);
  else
    transfer_soon(state, way, memory, at, host, from.size);
  if (std::string later = state.finish(lock); failure.empty()) failure = std::move(later);
  if (read) read->deliver();
  guard.dismiss();
  if (!failure.empty()) raise(failure);
}

/// It lies just before the pinned memory that the user gets.
struct pinned_header {
  queue_state* queue;
  const std::byte* block;
};

FERRY_API void* allocate_pinned(std::size_t bytes, std::size_t alignment) {
  queue_state& state = access::state(default_queue());
  alignment = std::max<std::size_t>(alignment, 128);
  const std::size_t size = bytes + sizeof(pinned_header) + alignment;
  if (size > state.device.limits.max_allocation)
    state.device.fail(std::to_string(bytes) + " bytes of pinned memory are more than the " +
                      std::to_string(state.device.limits.max_allocation) + " that one allocation may have");
  const std::lock_guard lock(state.device.mutex);
  const auto block = std::make_shared<pinned_block>(
      state.device.is_host ? pinned_block{{}, static_cast<std::byte*>(std::malloc(size)), size} : state.pin(size));
  if (!block->bytes) state.device.fail("out of memory for " + std::to_string(bytes) + " bytes");
  state.device.resources->pinned[block->bytes] = block;
  std::byte* start =
      as_pointer(round_up(reinterpret_cast<std::uintptr_t>(block->bytes) + sizeof(pinned_header), alignment));
  new (start - sizeof(pinned_header)) pinned_header{&state, block->bytes};
  return start;
}

FERRY_API void free_pinned(void* memory) noexcept {
  if (exiting) return;
  const pinned_header header = static_cast<pinned_header*>(memory)[-1];
  or_report([&] {
    queue_state& q = *header.queue;
    const std::lock_guard lock(q.device.mutex);
    const auto block = q.device.resources->pinned.extract(header.block).mapped();
    if (q.device.is_host) return std::free(block->bytes);
    q.begin_work("pinned memory");
    q.device.check(clEnqueueUnmapMemObject(q.handle.get(), block->object.get(), block->bytes, 0, nullptr, nullptr),
                   "clEnqueueUnmapMemObject");
  });
}

} // namespace ferry::detail
