#include "device_memory.hpp"

#include "status.hpp"

#include <ferry/runtime/abi/records.hpp>
#include <ferry/runtime/support/basics.hpp>

namespace ferry::detail::cuda {

device_blocks::device_blocks(const queue& on) : queue_(on), info_(info_of(device_of(access::state(on)))) {}

std::shared_ptr<void> device_blocks::make_buffer(std::size_t size, bool is_brief) {
  require(size <= info_.limits.global_memory - std::min(bytes_in_use_, info_.limits.global_memory),
          cudaErrorMemoryAllocation);
  const call_site made(nullptr, "cudaMalloc", 0);
  // A checker wants nothing beyond the block's own bytes.
  const std::size_t aligned_to = info_.exact_memory ? 1 : alignment;
  std::shared_ptr<void> memory =
      allocate_storage(access::state(queue_), size, 1, aligned_to, is_brief ? nullptr : &made);
  // Programs come to rely on a GPU's new memory being clear. The system clears a CPU's larger blocks.
  constexpr std::size_t largest_reused = std::size_t{32} << 20;
  if (!is_brief && !info_.is_gpu && size <= largest_reused)
    enqueue_fill(access::state(queue_), {memory.get(), size}, {});
  return memory;
}

std::uintptr_t device_blocks::take_from_arenas(std::size_t size) {
  constexpr std::size_t least_arena = std::size_t{4} << 20;
  std::size_t total = least_arena;
  for (auto& [start, one] : arenas_) {
    total += one.size;
    const auto gap = std::ranges::find_if(one.gaps, [&](const auto& entry) { return entry.second >= size; });
    if (gap == one.gaps.end()) continue;
    const auto [at, length] = *gap;
    one.gaps.erase(gap);
    if (length != size) one.gaps.emplace(at + size, length - size);
    return at;
  }
  // Each is as large as all before it, so there are few.
  const std::size_t wanted = std::max(size, std::min(total, info_.limits.max_allocation / 2) / alignment * alignment);
  std::shared_ptr<void> memory = make_buffer(wanted, false);
  const std::uintptr_t start = address_of(memory.get());
  arena& fresh = arenas_[start] = {wanted, std::move(memory), {}};
  if (wanted != size) fresh.gaps.emplace(start + size, wanted - size);
  return start;
}

void device_blocks::return_to_arena(std::uintptr_t start, std::size_t size) {
  const auto home = entry_around(arenas_, as_pointer(start));
  std::map<std::uintptr_t, std::size_t>& gaps = home->second.gaps;
  if (const auto after = gaps.extract(start + size)) size += after.mapped();
  const auto next = gaps.lower_bound(start);
  const bool joins = next != gaps.begin() && std::prev(next)->first + std::prev(next)->second == start;
  const std::size_t joined = joins ? std::prev(next)->second += size : gaps[start] = size;
  if (joined == home->second.size) arenas_.erase(home);
}

void* device_blocks::allocate(std::size_t size, bool is_brief) {
  const std::lock_guard lock(mutex_);
  require(size <= info_.limits.global_memory, cudaErrorMemoryAllocation);
  constexpr std::size_t most_shared_buffers = 256, largest_small = std::size_t{64} << 10;
  const bool gets_own = info_.features.shared_virtual_memory
                            ? own_buffers_ < most_shared_buffers || size > largest_small
                            : own_buffers_ < address_slots / 2;
  std::shared_ptr<void> own;
  std::uintptr_t start = 0;
  if (gets_own) {
    // Many programs stray a little, which CUDA's coarse pages forgive.
    constexpr std::size_t least_margin = 2 * alignment, largest_margin = std::size_t{256} << 10;
    const std::size_t margin =
        info_.exact_memory ? 0 : round_up(std::clamp(size / 8, least_margin, largest_margin), alignment);
    own = make_buffer(size + 2 * margin, is_brief);
    start = address_of(own.get()) + margin;
    ++own_buffers_;
  } else {
    start = take_from_arenas(round_up(size, alignment));
  }
  blocks_[start] = {size, std::move(own)};
  bytes_in_use_ += size;
  return as_pointer(start);
}

bool device_blocks::free(void* start) {
  const std::lock_guard lock(mutex_);
  const auto found = blocks_.extract(address_of(start));
  if (!found) return false;
  bytes_in_use_ -= found.mapped().size;
  if (found.mapped().own)
    --own_buffers_;
  else
    return_to_arena(found.key(), round_up(found.mapped().size, alignment));
  return true;
}

interval device_blocks::block_at(const void* address) const {
  const std::lock_guard lock(mutex_);
  const auto found = entry_around(blocks_, address);
  return found == blocks_.end() ? interval{} : interval::at(found->first, found->second.size);
}

std::size_t device_blocks::bytes_in_use() const {
  const std::lock_guard lock(mutex_);
  return bytes_in_use_;
}

} // namespace ferry::detail::cuda
