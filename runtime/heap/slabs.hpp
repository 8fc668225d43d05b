// Cuts slabs into small blocks, and keeps a bitmap of the free ones.
#pragma once

#include <ferry/runtime/heap/arena.hpp>
#include <ferry/runtime/heap/lock.hpp>

namespace ferry::detail {

/// The slabs of one pool. The caller holds `lock()`.
class alignas(cache_line_size) slab_shelf {
public:
  heap_lock& lock() { return lock_; }

  /// Adds a new slab, all free.
  void add(const heap_arena& arena, std::uintptr_t begin, std::size_t bin) {
    const std::size_t blocks = size_classes[class_of_bin(bin)].blocks;
    const std::size_t words = divide_up(blocks, word_bits);
    slab_bitmap& bitmap = arena.bitmap(begin);
    for (std::size_t word = 0; word + 1 < words; ++word) bitmap[word] = low_bits(word_bits);
    bitmap[words - 1] = low_bits(blocks - (words - 1) * word_bits);
    chunk_record& slab = arena.record(begin);
    slab.words_with_free_blocks = low_bits(words);
    slab.free_blocks = blocks;
    with_free_blocks_[bin].push_front(slab);
  }

  /// Writes up to `wanted` blocks, each slab's in the order of their addresses, and returns how many.
  std::size_t take(const heap_arena& arena, std::size_t bin, void** blocks, std::size_t wanted) {
    const std::size_t size = size_classes[class_of_bin(bin)].size;
    record_ring& slabs = with_free_blocks_[bin];
    std::size_t count = 0;
    while (count < wanted && slabs.front()) {
      chunk_record& slab = *slabs.front();
      const std::size_t word = std::countr_zero(slab.words_with_free_blocks);
      const std::uintptr_t first_of_word = slab.held.begin + word * word_bits * size;
      std::uint64_t& stored = arena.bitmap(slab.held.begin)[word];
      std::uint64_t bits = stored;
      const std::size_t count_before = count;
      for (; bits != 0 && count < wanted; bits &= bits - 1)
        blocks[count++] = as_pointer(first_of_word + std::countr_zero(bits) * size);
      stored = bits;
      if (bits == 0) slab.words_with_free_blocks &= slab.words_with_free_blocks - 1;
      slab.free_blocks -= count - count_before;
      if (slab.free_blocks == 0) slabs.remove(slab);
    }
    return count;
  }

  /// If that leaves the whole slab free, it goes from the shelf to `emptied`.
  void put_back(const heap_arena& arena, std::uintptr_t block, chunk_label label, record_ring& emptied) {
    const size_class& sizes = size_classes[label.class_index];
    const std::uintptr_t begin = label.span_begin(block);
    const std::size_t index = sizes.index_at(block - begin);
    std::uint64_t& word = arena.bitmap(begin)[index / word_bits];
    const std::uint64_t bit = std::uint64_t{1} << index % word_bits;
    if (word & bit) abort_for_bad_block(block);
    word |= bit;
    chunk_record& slab = arena.record(begin);
    slab.words_with_free_blocks |= std::uint64_t{1} << index / word_bits;
    // At the back, it gathers more free blocks before it is used again, and may even become empty.
    if (slab.free_blocks++ == 0) with_free_blocks_[label.bin].push_back(slab);
    if (slab.free_blocks < sizes.blocks) return;
    with_free_blocks_[label.bin].remove(slab);
    emptied.push_back(slab);
  }

private:
  static constexpr std::size_t word_bits = 64;
  static std::uint64_t low_bits(std::size_t count) { return UINT64_MAX >> (word_bits - count); }

  heap_lock lock_;
  record_ring with_free_blocks_[bin_count];
};

} // namespace ferry::detail
