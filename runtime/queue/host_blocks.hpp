// Host memory for the bytes of a transfer, kept for the next one. The device's lock must be held.
#pragma once

#include <ferry/runtime/backend/backend.hpp>

#include <algorithm>
#include <bit>
#include <sys/mman.h>

namespace ferry::detail {

class host_block_pool {
public:
  /// Its owner must wait for the transfers that use it before it goes back.
  struct returner {
    host_block_pool* pool;
    void operator()(pinned_memory* memory) const noexcept { pool->put(std::unique_ptr<pinned_memory>(memory)); }
  };
  using block = std::unique_ptr<pinned_memory, returner>;

  /// On a GPU, all but large ones are pinned. That saves a small read 13 us on an H100, and 100 us after a long kernel.
  block take(const device_info& device, stream& commands, std::size_t size) {
    const std::size_t rounded =
        std::max(size <= most_pinned ? std::bit_ceil(size) : round_up(size, most_pinned), least);
    for (auto it = free_.begin(); it != free_.end(); ++it) {
      if ((*it)->addresses.size() != rounded) continue;
      block found(it->release(), {this});
      free_.erase(it);
      free_bytes_ -= rounded;
      return found;
    }
    const bool pins = device.is_gpu && rounded <= most_pinned;
    return {(pins ? commands.pin(rounded) : allocate_pageable(device, rounded)).release(), {this}};
  }

  void clear() {
    free_.clear();
    free_bytes_ = 0;
  }

private:
  static constexpr std::size_t least = std::size_t{64} << 10, most_pinned = std::size_t{16} << 20;
  static constexpr std::size_t most_kept = std::size_t{1} << 30, huge_page = std::size_t{2} << 20;

  struct pageable_memory final : pinned_memory {
    ~pageable_memory() override { std::free(as_pointer(addresses.begin)); }
  };

  static std::unique_ptr<pinned_memory> allocate_pageable(const device_info& device, std::size_t size) {
    auto memory = std::make_unique<pageable_memory>();
    void* start = allocate_on_host(size, size < huge_page ? device_memory::alignment : huge_page);
    if (!start) device.fail({"the host is out of memory for ", size, " bytes of a transfer"});
    // Only a hint. It saves faults, and misses of the address cache.
    if (size >= huge_page) madvise(start, size, MADV_HUGEPAGE);
    memory->addresses = interval::of({start, size});
    return memory;
  }

  void put(std::unique_ptr<pinned_memory> memory) {
    if (memory->addresses.size() > most_kept) return;
    free_bytes_ += memory->addresses.size();
    free_.push_back(std::move(memory));
    while (free_bytes_ > most_kept) {
      free_bytes_ -= free_.front()->addresses.size();
      free_.erase(free_.begin());
    }
  }

  std::vector<std::unique_ptr<pinned_memory>> free_; ///< The oldest first.
  std::size_t free_bytes_ = 0;
};

using host_block = host_block_pool::block;
inline std::byte* bytes_of(const host_block& block) { return as_pointer(block->addresses.begin); }

} // namespace ferry::detail
