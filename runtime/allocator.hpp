// Gets and frees device memory, directly or through the device's pool. The device's lock must be held.
#pragma once

#include <ferry/runtime/commands.hpp>

namespace ferry::detail {

inline std::unique_ptr<allocation> allocate(queue_state& q, std::size_t size) {
  device_state& device = q.device;
  if (size > device.limits.max_allocation)
    device.fail(std::to_string(size) + " bytes are more than the " + std::to_string(device.limits.max_allocation) +
                " that one allocation may have; work in smaller pieces");
  q.reap();
  auto memory = std::make_unique<allocation>(device, q.context(), size);
  if (!memory->addresses.empty()) return memory;

  for (const auto& entry : device.resources->queues)
    if (const auto other = entry.lock()) {
      other->wait_locked();
      other->reap();
    }
  device.resources->pool.clear();
  device.resources->pooled_bytes = 0;
  memory = std::make_unique<allocation>(device, q.context(), size);
  if (memory->addresses.empty())
    device.fail("out of memory for " + std::to_string(size) +
                " more bytes; free some buffers, or work in smaller pieces");
  return memory;
}

/// Frees the memory once the work that uses it is done.
inline void release(std::unique_ptr<allocation> memory) {
  const std::vector<pending_use> uses = std::move(memory->uses);
  const std::shared_ptr<allocation> shared = std::move(memory);
  for (const pending_use& use : uses)
    if (use.serial > use.queue->finished) use.queue->retire(shared);
}

inline std::unique_ptr<allocation> take_from_pool(queue_state& q, std::size_t size) {
  device_resources& resources = *q.device.resources;
  if (q.device.exact_memory) return allocate(q, size);
  // Sizes in steps of an eighth, so that a block serves similar requests.
  const std::size_t rounded = round_up(size, std::max<std::size_t>(std::bit_floor(size) / 8, 4096));
  // A block that another queue still uses would make this one wait.
  const auto [first, last] = resources.pool.equal_range(rounded);
  const auto it = std::find_if(first, last, [&](const auto& entry) {
    return std::ranges::all_of(
        entry.second->uses, [&](const pending_use& u) { return u.queue.get() == &q || u.serial <= u.queue->finished; });
  });
  if (it == last) return allocate(q, rounded <= q.device.limits.max_allocation ? rounded : size);
  resources.pooled_bytes -= rounded;
  return std::move(resources.pool.extract(it).mapped());
}

/// Pending work may still use the block: its next user is ordered after that, as for any buffer.
inline void return_to_pool(std::unique_ptr<allocation> memory) {
  device_resources& resources = *memory->device.resources;
  const std::size_t limit = memory->device.limits.global_memory / 8, size = memory->addresses.size();
  if (size > limit || memory->device.exact_memory) return release(std::move(memory));
  while (resources.pooled_bytes + size > limit) {
    auto largest = resources.pool.extract(std::prev(resources.pool.end()));
    resources.pooled_bytes -= largest.key();
    release(std::move(largest.mapped()));
  }
  resources.pooled_bytes += size;
  resources.pool.emplace(size, std::move(memory));
}

/// Frees or pools memory where nothing can be thrown.
struct disposer {
  bool pooled = true;

  void operator()(allocation* memory) const noexcept {
    if (exiting || (memory->device.quirk.runs_on_wait && thread_drain::gone)) return;
    or_report([&] { (pooled ? return_to_pool : release)(std::unique_ptr<allocation>(memory)); });
  }
};

using pooled_block = std::unique_ptr<allocation, disposer>;
inline pooled_block borrow(queue_state& q, std::size_t size) { return pooled_block(take_from_pool(q, size).release()); }

FERRY_API storage::storage(queue& q, std::size_t count, std::size_t element_size, std::size_t alignment,
                           const call_site* made) {
  if (count == 0) return;
  queue_state& state = access::state(q);
  std::size_t size = 0;
  if (__builtin_mul_overflow(count, element_size, &size) || size > std::size_t(-1) / 2)
    state.device.fail(std::to_string(count) + " elements of " + std::to_string(element_size) +
                      " bytes are more than the " + std::to_string(state.device.limits.max_allocation) +
                      " bytes that one allocation may have");
  size += alignment > allocation::alignment ? alignment : 0;

  const disposer dispose{!made};
  std::unique_lock lock(state.device.mutex);
  allocation* memory = (dispose.pooled ? take_from_pool(state, size) : allocate(state, size)).release();
  memory->is_buffer = made != nullptr;
  address_book::instance().add(memory->addresses, memory);
  lock.unlock();
  if (made && state.device.trace)
    state.device.trace->note(
        "buffer", "buffer",
        json::object(
            {{"id", memory->id}, {"bytes", size}, {"source", made->file + (":" + std::to_string(made->line))}}));
  memory_ = {memory, [dispose](allocation* done) {
               const std::lock_guard guard(done->device.mutex);
               address_book::instance().remove(done->addresses);
               if (done->is_buffer && done->device.trace)
                 or_report([&] { done->device.trace->note("free", "free", json::object({{"id", done->id}})); });
               dispose(done);
             }};
  data_ = as_pointer(round_up(memory->addresses.begin, alignment));
}

} // namespace ferry::detail
