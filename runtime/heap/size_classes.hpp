// The sizes of small blocks. Each has one byte more than it can be asked for, so that its end is not the next's start.
#pragma once

#include <ferry/runtime/heap/span.hpp>

#include <array>
#include <bit>

namespace ferry::detail {

inline constexpr std::size_t least_alignment = 16;
/// The first class that can give 32 KiB.
inline constexpr std::size_t largest_class_size = std::size_t{36} << 10;
inline constexpr std::size_t size_class_count = 73;
inline constexpr std::size_t most_blocks_in_slab = chunk_size / least_alignment;

struct size_class {
  std::uint64_t reciprocal; ///< 2^64 / `size`, rounded up. It divides any offset in a slab by one multiplication.
  std::uint32_t size;
  std::uint16_t blocks, chunks; ///< Of one slab.

  std::size_t slab_size() const { return chunks * chunk_size; }
  std::size_t index_at(std::size_t offset) const { return (__uint128_t{reciprocal} * offset) >> 64; }
  bool starts_block(std::size_t offset) const { return reciprocal * offset < reciprocal && index_at(offset) < blocks; }
};

/// Eight classes for each doubling waste 6% on average. A multiple of a power of two gets a class that is one too.
constexpr std::size_t next_class_size(std::size_t size) {
  const std::size_t step = std::bit_floor(size) / 8;
  return size + (step > least_alignment ? step : least_alignment);
}

/// The fewest that leave no more than a sixteenth over.
constexpr std::size_t chunks_in_slab(std::size_t block_size) {
  std::size_t chunks = 1;
  while (chunks * chunk_size % block_size > chunks * chunk_size / 16) ++chunks;
  return chunks;
}

inline constexpr auto size_classes = [] {
  std::array<size_class, size_class_count> classes{};
  std::size_t size = least_alignment;
  for (size_class& one : classes) {
    one.reciprocal = UINT64_MAX / size + 1;
    one.size = size;
    one.chunks = chunks_in_slab(size);
    one.blocks = one.chunks * chunk_size / size;
    size = next_class_size(size);
  }
  return classes;
}();
static_assert(size_classes.back().size == largest_class_size);

inline constexpr auto class_by_size = [] {
  std::array<std::uint8_t, largest_class_size / least_alignment> classes{};
  std::uint8_t current = 0;
  for (std::size_t i = 0; i < classes.size(); ++i) {
    if (size_classes[current].size <= i * least_alignment) ++current;
    classes[i] = current;
  }
  return classes;
}();

inline bool is_small(std::size_t size) { return size < largest_class_size; }
inline std::size_t class_for(std::size_t small_size) { return class_by_size[small_size / least_alignment]; }
/// A size whose class has only blocks with that alignment, if it is small.
inline std::size_t padded_for(std::size_t size, std::size_t alignment) { return size | (alignment - 1); }

/// A bin is the small blocks of one owner and one class.
inline constexpr std::size_t bin_count = block_owner_count * size_class_count;
inline std::size_t bin_for(block_owner owner, std::size_t class_index) {
  return static_cast<std::size_t>(owner) * size_class_count + class_index;
}
inline block_owner owner_of_bin(std::size_t bin) { return static_cast<block_owner>(bin / size_class_count); }
inline std::size_t class_of_bin(std::size_t bin) { return bin % size_class_count; }

} // namespace ferry::detail
