// A large block may be divided into parts, each of which the program frees by itself: those that a kernel allocated and
// left in use. The block ends with the last. Its chunks' bitmaps have a bit for each place where a part starts.
#pragma once

#include <ferry/runtime/heap/arena.hpp>

#include <span>

namespace ferry::detail {

class divided_block {
public:
  divided_block(const heap_arena& arena, std::uintptr_t begin)
      : arena_(arena), record_(arena.record(begin)), bytes_(interval::at(begin, record_.used_size)) {}

  /// No other thread knows the block yet.
  void divide(std::span<const std::uintptr_t> parts) {
    for (std::uintptr_t chunk = bytes_.begin; chunk < bytes_.end; chunk += chunk_size) arena_.bitmap(chunk) = {};
    for (const std::uintptr_t part : parts) word_of(part) |= bit_of(part);
    record_.parts_in_use = parts.size();
    record_.is_divided = true;
  }

  bool has_part_at(std::uintptr_t address) const {
    return record_.is_divided && address % least_alignment == 0 && (word_of(address) & bit_of(address)) != 0;
  }

  /// Up to the next that is in use. Nothing else ever gets the bytes between.
  std::size_t size_of(std::uintptr_t part) const {
    std::uintptr_t end = part + least_alignment;
    while (end < bytes_.end && !has_part_at(end)) end += least_alignment;
    return end - part - 1;
  }

  /// Returns whether it was the last.
  bool free(std::uintptr_t part) {
    word_of(part) &= ~bit_of(part);
    return --std::atomic_ref(record_.parts_in_use) == 0;
  }

private:
  static std::size_t index_of(std::uintptr_t address) { return address % chunk_size / least_alignment; }
  static std::uint64_t bit_of(std::uintptr_t address) { return std::uint64_t{1} << index_of(address) % 64; }
  std::atomic_ref<std::uint64_t> word_of(std::uintptr_t address) const {
    return std::atomic_ref(arena_.bitmap(address)[index_of(address) / 64]);
  }

  const heap_arena& arena_;
  chunk_record& record_;
  interval bytes_;
};

} // namespace ferry::detail
