// Small blocks that a thread allocates and frees without a lock. Only the process's `malloc` uses this: a thread's end
// calls into the module, so it must be one that is never unloaded.
#pragma once

#include <ferry/runtime/heap/heap.hpp>

#include <algorithm>
#include <new>

namespace ferry::detail {

/// Caches are never unmapped. One whose thread has ended is empty, and waits for another.
class thread_cache : immovable {
public:
  /// Null if the bin is empty.
  void* try_pop(std::size_t bin) {
    stack& blocks = stacks_[bin];
    if (blocks.count == 0) [[unlikely]]
      return nullptr;
    void* const block = blocks.slots[--blocks.count];
    if (!block) __builtin_unreachable();
    return block;
  }

  /// Fails if the bin is full.
  bool try_push(std::size_t bin, void* block) {
    stack& blocks = stacks_[bin];
    const std::uint32_t count = blocks.count;
    if (count == blocks.capacity) [[unlikely]]
      return false;
    if (blocks.slots[static_cast<std::ptrdiff_t>(count) - 1] == block) abort_for_bad_block(address_of(block));
    blocks.slots[count] = block;
    blocks.count = count + 1;
    return true;
  }

  /// Fills half of an empty bin, so that the lowest address comes out first.
  void refill(std::size_t bin) {
    stack& blocks = stacks_[bin];
    assert(blocks.count == 0);
    blocks.count = managed_heap::instance().take_blocks(bin, blocks.slots, blocks.capacity / 2);
    std::reverse(blocks.slots, blocks.slots + blocks.count);
  }

  /// Gives the older half of a bin back.
  void drain(std::size_t bin) { give_oldest(stacks_[bin], (stacks_[bin].count + 1) / 2); }

  /// The free cache with the lowest number, or a new one, so that a new thread takes over an ended one's shard.
  static thread_cache* claim() {
    std::size_t number = 0;
    for (std::atomic<thread_cache*>* link = &first_;; link = &link->load()->next_, ++number) {
      if (!link->load() && !append(*link, number)) return nullptr;
      thread_cache* const cache = link->load();
      if (!cache->is_claimed_.load(std::memory_order_relaxed) && !cache->is_claimed_.exchange(true)) return cache;
    }
  }

  void release() {
    for (stack& blocks : stacks_) give_oldest(blocks, blocks.count);
    is_claimed_ = false;
  }

  std::size_t number() const { return number_; }

private:
  struct stack {
    void** slots; ///< The one before the first is null, so that there is always a top to compare with.
    std::uint32_t count, capacity;
  };

  static constexpr std::size_t most_blocks = 128, fewest_blocks = 2, bytes_in_bin = std::size_t{16} << 10;
  static constexpr std::size_t capacity_of(std::size_t class_index) {
    return std::clamp(bytes_in_bin / size_classes[class_index].size, fewest_blocks, most_blocks);
  }

  /// The slots follow the object, in pages that are zeros and take no memory until they are used.
  explicit thread_cache(std::size_t number) : number_(number) {
    void** slots = reinterpret_cast<void**>(this + 1);
    for (std::size_t bin = 0; bin < bin_count; ++bin) {
      stacks_[bin] = {slots + 1, 0, static_cast<std::uint32_t>(capacity_of(class_of_bin(bin)))};
      slots += 1 + stacks_[bin].capacity;
    }
  }

  /// Returns whether the link has a cache now, which may be another thread's work.
  static bool append(std::atomic<thread_cache*>& link, std::size_t number) {
    std::size_t size = sizeof(thread_cache);
    for (std::size_t bin = 0; bin < bin_count; ++bin) size += (1 + capacity_of(class_of_bin(bin))) * sizeof(void*);
    void* const pages = as_pointer(map_pages(size, PROT_READ | PROT_WRITE));
    if (!pages) return false;
    thread_cache* none = nullptr;
    if (!link.compare_exchange_strong(none, new (pages) thread_cache(number))) munmap(pages, size);
    return true;
  }

  /// The bin is in order before the heap is called, as `on_retire` may allocate and free.
  static void give_oldest(stack& blocks, std::size_t count) {
    void* oldest[most_blocks];
    std::copy_n(blocks.slots, count, oldest);
    std::copy(blocks.slots + count, blocks.slots + blocks.count, blocks.slots);
    blocks.count -= count;
    managed_heap::instance().give_blocks(oldest, count);
  }

  static inline constinit std::atomic<thread_cache*> first_{nullptr};

  stack stacks_[bin_count];
  std::size_t number_;
  std::atomic<thread_cache*> next_{nullptr};
  std::atomic<bool> is_claimed_{false};
};

/// The heap's functions, through the calling thread's cache.
class cached_heap {
public:
  /// Null unless the cache has a block at hand.
  [[gnu::always_inline]] static void* try_allocate(std::size_t size, block_owner owner) {
    return is_small(size) && cache_ ? cache_->try_pop(bin_for(owner, class_for(size))) : nullptr;
  }

  static void* allocate(std::size_t size, std::size_t alignment, block_owner owner,
                        block_contents contents = block_contents::any) {
    if (!cache_) attach();
    const std::size_t padded = padded_for(size, alignment);
    if (!cache_ || !is_small(padded)) return managed_heap::instance().allocate(size, alignment, owner, contents);
    const std::size_t bin = bin_for(owner, class_for(padded));
    void* block = cache_->try_pop(bin);
    if (!block) {
      cache_->refill(bin);
      block = cache_->try_pop(bin);
    }
    if (!block) return managed_heap::instance().allocate(size, alignment, owner, contents);
    return contents == block_contents::zeros ? std::memset(block, 0, size) : block;
  }

  /// Fails unless it is a small block of the heap, and the cache has room for it.
  [[gnu::always_inline]] static bool try_free(void* block) {
    const chunk_label label = managed_heap::instance().label_at(address_of(block));
    return managed_heap::starts_small_block(address_of(block), label) && cache_ && cache_->try_push(label.bin, block);
  }

  static void free(void* block) {
    if (!cache_ && ++frees_without_cache_ > most_frees_without_cache) attach();
    const chunk_label label = managed_heap::instance().label_at(address_of(block));
    if (!cache_ || !managed_heap::starts_small_block(address_of(block), label))
      return managed_heap::instance().free(block);
    while (!cache_->try_push(label.bin, block)) cache_->drain(label.bin);
  }

  static void* reallocate(void* block, std::size_t size) {
    const chunk_label label = managed_heap::instance().label_at(address_of(block));
    if (!managed_heap::starts_small_block(address_of(block), label))
      return managed_heap::instance().reallocate(block, size);
    if (managed_heap::suits_class(size, label.class_index)) return block;
    void* const moved = allocate(size, least_alignment, owner_of_bin(label.bin));
    if (!moved) return nullptr;
    std::memcpy(moved, block, std::min<std::size_t>(size, size_classes[label.class_index].size - 1));
    free(block);
    return moved;
  }

private:
  /// The C library frees a few blocks after a thread's last destructor, when a new cache would never be released.
  static constexpr unsigned most_frees_without_cache = 32;

  [[gnu::cold, gnu::noinline]] static void attach() {
    if (has_tried_) return;
    has_tried_ = true;
    pthread_once(&key_once_, [] { has_key_ = pthread_key_create(&key_, detach) == 0; });
    if (!has_key_) return;
    cache_ = thread_cache::claim();
    if (!cache_) return;
    heap_ticket = cache_->number() + 1;
    // This may allocate, so it comes last.
    if (pthread_setspecific(key_, cache_) != 0) detach(cache_);
  }

  /// From now on, the thread goes straight to the heap.
  static void detach(void* cache) {
    cache_ = nullptr;
    static_cast<thread_cache*>(cache)->release();
  }

  static inline constinit thread_local thread_cache* cache_ = nullptr;
  static inline constinit thread_local bool has_tried_ = false;
  static inline constinit thread_local unsigned frees_without_cache_ = 0;
  static inline constinit pthread_once_t key_once_ = PTHREAD_ONCE_INIT;
  static inline constinit pthread_key_t key_{};
  static inline constinit bool has_key_ = false;
};

} // namespace ferry::detail
