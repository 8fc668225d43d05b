// The managed heap: an allocator whose records lie apart from its blocks, and that finds a block from any address in
// it. It does not touch a block to allocate or free it, as the block's pages may be protected.
#pragma once

#include <ferry/runtime/heap/parts.hpp>
#include <ferry/runtime/heap/slabs.hpp>
#include <ferry/runtime/heap/span_pool.hpp>

namespace ferry::detail {

/// Threads allocate from different *shards*, each with its own slabs, shared segments and locks. A block goes back to
/// the shard that it came from. This is the thread's number for choosing one, plus one; zero until it has any.
FERRY_DETAIL_SHARED inline constinit thread_local std::size_t heap_ticket = 0;

enum class block_contents : std::uint8_t { any, zeros };

class managed_heap : immovable {
public:
  FERRY_DETAIL_SHARED static managed_heap& instance() {
    static constinit managed_heap heap;
    return heap;
  }
  /// Whether the address lies in the heap's reservation. It takes no lock, and does not start the heap.
  static bool holds(std::uintptr_t address) { return instance().arena_.has_reserved(address); }

  /// Makes the reservation, as the first allocation does. Returns whether there is one.
  bool start() { return shard_count_.load(std::memory_order_acquire) != 0 || start_once(); }
  /// The reservation; empty before the start.
  interval addresses() const { return arena_.reserved(); }
  /// The start of the reservation, as far as it has ever had blocks. It only grows, and the heap never protects it.
  interval in_use() const { return arena_.opened(); }

  /// Null if there is no memory, with `errno` set. The alignment is a power of two.
  void* allocate(std::size_t size, std::size_t alignment, block_owner owner,
                 block_contents contents = block_contents::any) {
    assert(std::has_single_bit(alignment));
    const std::size_t padded = padded_for(size, alignment);
    if (!is_small(padded)) return allocate_large(size, alignment, owner, contents, 0);
    void* block = nullptr;
    if (take_blocks(bin_for(owner, class_for(padded)), &block, 1) == 0) return no_memory();
    return contents == block_contents::zeros ? std::memset(block, 0, size) : block;
  }

  void free(void* block) {
    if (!block) return;
    const chunk_label label = label_of_block(block);
    if (label.use == chunk_use::slab)
      give_blocks(&block, 1);
    else if (const std::uintptr_t begin = label.span_begin(address_of(block));
             !is_part(address_of(block), label) || divided_block(arena_, begin).free(address_of(block)))
      free_large(label, begin);
  }

  /// Shrinks a new large block to `whole`, and makes its parts the blocks that are to be freed. None is at its start.
  void divide(interval whole, std::span<const std::uintptr_t> parts) {
    pools_[label_at(whole.begin).pool].resize_span(whole.begin, pages_for(whole.size()));
    divided_block(arena_, whole.begin).divide(parts);
  }

  std::size_t usable_size(const void* block) const {
    const std::uintptr_t address = address_of(block);
    const chunk_label label = label_at(address);
    return is_part(address, label) ? divided_block(arena_, label.span_begin(address)).size_of(address)
                                   : block_at(address).size();
  }

  /// As `realloc`, for a block that is not null. It keeps its owner.
  void* reallocate(void* block, std::size_t size) {
    const chunk_label label = label_of_block(block);
    if (resize(block, label, size)) return block;
    const std::size_t old_size = usable_size(block);
    const block_owner owner = owner_of_bin(label.bin);
    // Blocks that grow in turn by small steps would otherwise stand in each other's way each time.
    const bool wants_room = size > old_size && size > largest_shared_span && size - old_size < old_size / 2;
    void* moved = wants_room ? allocate_large(size, least_alignment, owner, block_contents::any, size / 2) : nullptr;
    if (!moved) moved = allocate(size, least_alignment, owner);
    if (moved) move_and_free(block, label, moved, size < old_size ? size : old_size);
    return moved;
  }

  /// The block that the address is in or just past, with all its usable bytes; empty if there is none. No lock.
  /// A small block may be a free one, and a divided one counts as a whole.
  interval block_at(std::uintptr_t address) const {
    const chunk_label label = label_at(address);
    if (label.use == chunk_use::none) return {};
    const std::uintptr_t begin = label.span_begin(address);
    if (label.use == chunk_use::large_block) {
      const std::size_t size = arena_.record(begin).used_size.load(std::memory_order_relaxed);
      return address - begin < size ? interval::at(begin, size - 1) : interval{};
    }
    const size_class& sizes = size_classes[label.class_index];
    const std::size_t index = sizes.index_at(address - begin);
    return index < sizes.blocks ? interval::at(begin + index * sizes.size, sizes.size - 1) : interval{};
  }

  /// The span in use that has the address. From now on, when all of it is free, it goes to `on_retire`.
  std::optional<heap_span> watch(std::uintptr_t address) {
    const chunk_label label = label_at(address);
    return label.use == chunk_use::none ? std::nullopt : pools_[label.pool].watch(address);
  }
  /// Called without any lock of the heap's. The span is not used again before `reuse`.
  std::atomic<void (*)(const heap_span&)> on_retire{nullptr};
  /// Its pages must be readable and writable again.
  void reuse(const heap_span& retired) { pools_[arena_.record(retired.bytes.begin).pool].recycle(retired.bytes.begin); }

  /// Keeps some freed large blocks of the program's in use, for later requests of the same size. Its functions are
  /// called without any lock of the heap's, and take the size of the block's pages.
  struct block_keeper {
    bool (*keep)(interval block);
    void* (*take)(std::size_t size);
  };
  std::atomic<const block_keeper*> keeper{nullptr};
  void free_kept(std::uintptr_t begin) { end_span(label_at(begin).pool, begin); }

  /// The heap holds its locks over a `fork`. Handlers that are registered after this call run while it does not, so
  /// they may wait for other threads that use the heap. Any handler may use it itself. `start` calls this.
  FERRY_DETAIL_SHARED [[gnu::noinline]] static void guard_forks() {
    if (instance().guards_forks_.exchange(true)) return;
    const auto hold = [] { instance().for_each_lock([](heap_lock& lock) { lock.hold_for_fork(); }); };
    const auto release = [] { instance().for_each_lock([](heap_lock& lock) { lock.release_after_fork(); }); };
    pthread_atfork(hold, release, release);
  }

  // The rest is for the threads' caches.

  chunk_label label_at(std::uintptr_t address) const {
    return arena_.has_opened(address) ? arena_.label(address) : chunk_label{};
  }
  static bool starts_small_block(std::uintptr_t address, chunk_label label) {
    return label.use == chunk_use::slab && size_classes[label.class_index].starts_block(label.offset_in_span(address));
  }
  /// Whether `realloc` leaves a block of that class where it is.
  static bool suits_class(std::size_t size, std::size_t class_index) {
    const std::size_t room = size_classes[class_index].size;
    return size < room && size + least_alignment >= room / 2;
  }

  /// Writes up to `wanted` small blocks and returns how many: none only if there is no memory.
  std::size_t take_blocks(std::size_t bin, void** blocks, std::size_t wanted) {
    if (!start()) return 0;
    const std::size_t shard = home_shard();
    slab_shelf& shelf = shelves_[shard];
    {
      const heap_guard guard(shelf.lock());
      if (const std::size_t count = shelf.take(arena_, bin, blocks, wanted); count != 0) return count;
    }
    const new_span slab = pools_[shard].make_span({size_classes[class_of_bin(bin)].slab_size(), chunk_use::slab, bin});
    if (slab.begin == 0) return 0;
    const heap_guard guard(shelf.lock());
    shelf.add(arena_, slab.begin, bin);
    return shelf.take(arena_, bin, blocks, wanted);
  }

  /// Frees small blocks, taking each shard's lock once. It overwrites the array.
  void give_blocks(void** blocks, std::size_t count) {
    while (count != 0) {
      const std::size_t shard = arena_.label(address_of(blocks[0])).pool;
      record_ring emptied;
      count = give_to_shard(shard, blocks, count, emptied);
      while (chunk_record* slab = emptied.front()) {
        emptied.remove(*slab);
        end_span(shard, slab->held.begin);
      }
    }
  }

private:
  static constexpr std::size_t most_shards = 32;
  /// The pools before it are the shards'.
  static constexpr std::size_t root_pool = most_shards;

  static void* no_memory() {
    errno = ENOMEM;
    return nullptr;
  }

  [[gnu::cold, gnu::noinline]] bool start_once() {
    guard_forks();
    const heap_guard guard(start_lock_);
    if (shard_count_.load(std::memory_order_relaxed) != 0) return true;
    if (!arena_.reserve()) return false;
    // Each shard keeps a segment, which must not use up a small arena.
    const std::size_t affordable = std::bit_ceil(arena_.reserved().size() / shared_segment_size / 8);
    const std::size_t shards = affordable < most_shards ? affordable : most_shards;
    pools_[root_pool].start(arena_, root_pool, nullptr);
    for (std::size_t shard = 0; shard < shards; ++shard) pools_[shard].start(arena_, shard, &pools_[root_pool]);
    shard_count_.store(shards, std::memory_order_release);
    return true;
  }

  std::size_t home_shard() {
    if (heap_ticket == 0) heap_ticket = ++tickets_;
    return (heap_ticket - 1) & (shard_count_.load(std::memory_order_relaxed) - 1);
  }

  /// In the order in which a thread may take them.
  void for_each_lock(auto visit) {
    visit(start_lock_);
    for (slab_shelf& shelf : shelves_) visit(shelf.lock());
    for (span_pool& pool : pools_) visit(pool.lock());
  }

  bool is_part(std::uintptr_t address, chunk_label label) const {
    return label.use == chunk_use::large_block && divided_block(arena_, label.span_begin(address)).has_part_at(address);
  }

  /// Ends the process unless a block starts there.
  chunk_label label_of_block(const void* block) const {
    const std::uintptr_t address = address_of(block);
    const chunk_label label = label_at(address);
    const bool starts_large_block = label.use == chunk_use::large_block && label.offset_in_span(address) == 0;
    if (!starts_large_block && !starts_small_block(address, label) && !is_part(address, label))
      abort_for_bad_block(address);
    return label;
  }

  bool is_possible(std::size_t size) const { return size < arena_.reserved().size() && !exceeds_all_memory(size); }
  /// The byte that is added keeps the block's end from being another's start.
  static std::size_t pages_for(std::size_t size) { return align_up(size + 1, getpagesize()); }

  void* allocate_large(std::size_t size, std::size_t alignment, block_owner owner, block_contents contents,
                       std::size_t room_to_grow) {
    if (!start() || !is_possible(size) || alignment > arena_.reserved().size()) return no_memory();
    const bool takes_any_block =
        owner == block_owner::program && contents == block_contents::any && alignment < chunk_size && room_to_grow == 0;
    if (const block_keeper* other = keeper.load(std::memory_order_acquire); other && takes_any_block)
      if (void* kept = other->take(pages_for(size))) return kept;
    const span_request request{pages_for(size), chunk_use::large_block, bin_for(owner, 0), alignment, room_to_grow};
    const bool is_shared = request.used_size <= largest_shared_span && alignment <= chunk_size;
    const new_span span = pools_[is_shared ? home_shard() : root_pool].make_span(request);
    if (span.begin == 0) return no_memory();
    if (contents == block_contents::zeros && !span.is_zeroed) std::memset(as_pointer(span.begin), 0, size);
    return as_pointer(span.begin);
  }

  bool resize(void* block, chunk_label label, std::size_t size) {
    if (label.use == chunk_use::slab) return suits_class(size, label.class_index);
    return !is_part(address_of(block), label) && !is_small(size) && is_possible(size) &&
           pools_[label.pool].resize_span(address_of(block), pages_for(size));
  }

  /// A block that is too large for the cache is purged as it is copied, so that it never has its memory twice.
  void move_and_free(void* block, chunk_label label, void* target, std::size_t size) {
    const std::uintptr_t begin = address_of(block);
    if (size < span_pool::root_cache_size || is_part(begin, label) || !pools_[label.pool].withdraw_span(begin)) {
      std::memcpy(target, block, size);
      return free(block);
    }
    for (std::size_t done = 0; done < size; done += huge_page_size) {
      const interval step = interval::at(begin + done, huge_page_size);
      std::memcpy(static_cast<std::byte*>(target) + done, as_pointer(step.begin),
                  step.within(interval::at(begin, size)).size());
      purge_pages(step);
    }
    pools_[label.pool].recycle(begin);
  }

  /// Moves the blocks of other shards to the front, and returns their number.
  std::size_t give_to_shard(std::size_t shard, void** blocks, std::size_t count, record_ring& emptied) {
    const heap_guard guard(shelves_[shard].lock());
    std::size_t others = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::uintptr_t block = address_of(blocks[i]);
      const chunk_label label = arena_.label(block);
      if (label.use != chunk_use::slab) abort_for_bad_block(block);
      if (label.pool == shard)
        shelves_[shard].put_back(arena_, block, label, emptied);
      else
        blocks[others++] = blocks[i];
    }
    return others;
  }

  void free_large(chunk_label label, std::uintptr_t begin) {
    const chunk_record& record = arena_.record(begin);
    const block_keeper* other = keeper.load(std::memory_order_acquire);
    const bool may_keep = other && owner_of_bin(label.bin) == block_owner::program && !record.is_divided;
    if (!may_keep || !other->keep(interval::at(begin, record.used_size))) end_span(label.pool, begin);
  }

  void end_span(std::size_t pool, std::uintptr_t begin) {
    const std::optional<heap_span> watched = pools_[pool].end_span(begin);
    if (!watched) return;
    const errno_keeper keeper;
    if (const auto retire = on_retire.load())
      retire(*watched);
    else
      reuse(*watched);
  }

  heap_arena arena_;
  std::atomic<std::size_t> shard_count_{0}; ///< A power of two, or zero before the start.
  std::atomic<std::size_t> tickets_{0};
  std::atomic<bool> guards_forks_{false};
  heap_lock start_lock_;
  slab_shelf shelves_[most_shards];
  span_pool pools_[most_shards + 1];
};

// It must outlive every destructor that frees.
static_assert(std::is_trivially_destructible_v<managed_heap>);

} // namespace ferry::detail
