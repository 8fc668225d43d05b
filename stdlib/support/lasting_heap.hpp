// `malloc` and `free` in CUDA kernels. A block has a power of two of units, after one more that holds its class and,
// while it is free, the next block of its list. Blocks are never split or joined.
#pragma once

#include "runtime/abi/lasting_heap.hpp"

namespace {

using ferry::detail::lasting_heap;

struct lasting_block {
  alignas(lasting_heap::unit) std::uint32_t size_class;
  std::uint32_t next;
};

/// Units count from the heap's own start, so no block has the number 0.
lasting_block* block_at(lasting_heap* heap, std::uint32_t unit) {
  return reinterpret_cast<lasting_block*>(heap) + unit;
}

/// A change of count tells a list's head from the same block at another time.
std::uint64_t next_head(std::uint64_t old, std::uint32_t unit) { return ((old >> 32) + 1) << 32 | unit; }

std::uint32_t pop_block(lasting_heap* heap, std::uint64_t* list) {
  std::uint64_t head = __atomic_load_n(list, __ATOMIC_ACQUIRE);
  while (const auto unit = static_cast<std::uint32_t>(head)) {
    const std::uint32_t next = __atomic_load_n(&block_at(heap, unit)->next, __ATOMIC_RELAXED);
    if (__atomic_compare_exchange_n(list, &head, next_head(head, next), false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
      return unit;
  }
  return 0;
}

std::uint32_t take_fresh_block(lasting_heap* heap, std::uint64_t units) {
  constexpr std::uint64_t first = sizeof(lasting_heap) / lasting_heap::unit;
  // A request that cannot fit must not use up what is left for smaller ones.
  if (__atomic_load_n(&heap->used, __ATOMIC_RELAXED) + units > heap->units) return 0;
  const std::uint64_t before = __atomic_fetch_add(&heap->used, units, __ATOMIC_RELAXED);
  return before + units <= heap->units ? static_cast<std::uint32_t>(first + before) : 0;
}

} // namespace

extern "C" {

/// Null if the heap is full. Threads with different numbers mostly use different lists.
void* ferry_support_allocate_lasting(lasting_heap* heap, std::uint64_t size, unsigned thread) {
  unsigned size_class = 0;
  while (size_class < lasting_heap::classes && std::uint64_t{lasting_heap::unit} << size_class < size) ++size_class;
  if (size_class == lasting_heap::classes) return nullptr;
  std::uint32_t unit = 0;
  for (unsigned tried = 0; unit == 0 && tried < lasting_heap::shards; ++tried) {
    unit = pop_block(heap, &heap->free_lists[size_class][(thread + tried) % lasting_heap::shards]);
    if (unit == 0 && tried == 0) unit = take_fresh_block(heap, (std::uint64_t{1} << size_class) + 1);
  }
  if (unit == 0) return nullptr;
  __atomic_store_n(&block_at(heap, unit)->size_class, size_class, __ATOMIC_RELAXED);
  return block_at(heap, unit) + 1;
}

void ferry_support_free_lasting(lasting_heap* heap, void* memory, unsigned thread) {
  if (!memory) return;
  const auto unit = static_cast<std::uint32_t>(static_cast<lasting_block*>(memory) - 1 - block_at(heap, 0));
  lasting_block* const block = block_at(heap, unit);
  std::uint64_t* const list =
      &heap->free_lists[__atomic_load_n(&block->size_class, __ATOMIC_RELAXED)][thread % lasting_heap::shards];
  std::uint64_t head = __atomic_load_n(list, __ATOMIC_RELAXED);
  do __atomic_store_n(&block->next, static_cast<std::uint32_t>(head), __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(list, &head, next_head(head, unit), false, __ATOMIC_RELEASE, __ATOMIC_RELAXED));
}

} // extern "C"
