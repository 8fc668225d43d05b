// All the memory that the runtime holds for one device.
#pragma once

#include <ferry/runtime/memory/pool.hpp>

namespace ferry::detail {

/// The pinned memory that users have.
class pinned_blocks {
public:
  void* allocate(queue_state& q, std::size_t size, std::size_t alignment) {
    const device_info& device = q.device.info;
    alignment = std::max(alignment, device_memory::alignment);
    const std::size_t padded = size + alignment + sizeof(void*);
    if (padded > device.limits.max_allocation)
      device.fail({size, " bytes of pinned memory are more than the ", device.limits.max_allocation,
                   " that one allocation may have"});
    std::unique_ptr<pinned_memory> memory = q.commands->pin(padded);
    const std::uintptr_t start = round_up(memory->addresses.begin + sizeof(void*), alignment);
    by_start_[start] = {std::move(memory), q.shared_from_this()};
    return as_pointer(start);
  }

  void free(const void* start) {
    const entry found = std::move(by_start_.extract(address_of(start)).mapped());
    begin_work(*found.queue, "pinned memory").queue.commands->unpin(*found.memory);
  }

  bool holds(const void* address) const {
    const auto after = by_start_.upper_bound(address_of(address));
    return after != by_start_.begin() && address_of(address) < std::prev(after)->second.memory->addresses.end;
  }

private:
  struct entry {
    std::unique_ptr<pinned_memory> memory;
    std::shared_ptr<queue_state> queue;
  };
  std::map<std::uintptr_t, entry> by_start_; ///< Each has a word before its start, for its user.
};

struct device_heap {
  explicit device_heap(device_core& device) : pool(device) {}

  memory_pool pool;
  pinned_blocks pinned;
  std::unique_ptr<pinned_memory> staging_slots; ///< Made by the first staged transfer.
};

} // namespace ferry::detail
