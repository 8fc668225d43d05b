// The kernel heap: the memory from which a launch's items allocate. It has blocks, then a `heap_control`, and then the
// free lists. The launch clears the last two. stdlib/support/heap.hpp has the allocator.
#pragma once

#include <cstdint>

namespace ferry::detail {

/// The indices of `parameter_kind::heap_value`.
enum class heap_value : std::uint8_t {
  address,         ///< Of the first block, as the kernel sees it.
  size,            ///< Of all blocks, in bytes.
  shards,          ///< Sets of free lists: a power of two, or 0 if no block may be used twice.
  shards_in_group, ///< Those that one group's items are spread over: a power of two.
};

/// The heap's address if its blocks end with the launch. No host memory has such a one.
inline constexpr std::uint64_t temporary_heap_address = std::uint64_t{0xFA} << 56;

/// Blocks are counted in units of so many bytes, which is also their alignment.
inline constexpr std::uint64_t heap_unit = 16;
inline constexpr std::uint64_t largest_kernel_heap = heap_unit << 31;

/// Each class of blocks has a free list in each shard.
inline constexpr std::uint32_t heap_classes = 64;
/// 1, 2, 3, 4, 6, 8, 12 and so on.
constexpr std::uint64_t units_in_class(std::uint32_t index) {
  if (index == 0) return 1;
  const std::uint64_t two_or_three = 2 + (index - 1) % 2, doublings = (index - 1) / 2;
  return two_or_three << doublings;
}

/// Unlikely values, so that a stray pointer is seldom taken for a block.
enum class block_state : std::uint32_t {
  in_use = 0xB10C0001,
  free,
  shifted,     ///< Not a block's own header, but that of an aligned address inside it.
  frees_hosts, ///< It holds the address of a block that the host is to free.
  end,         ///< The rest of the heap was too short for a block.
};

/// The unit before a block. Blocks lie in a row, and are named by the number of their first unit.
struct block_header {
  block_state state;
  std::uint32_t class_index;
  /// In use: the unit that the kernel was given. Free: the next in its list, or 0. Shifted: the block.
  std::uint32_t link;
  std::uint32_t unused;
};
static_assert(sizeof(block_header) == heap_unit);

struct heap_control {
  struct alignas(64) counter {
    std::uint32_t value;
  };
  static constexpr std::uint32_t tallies = 32;

  counter units_used;    ///< It may count past the heap's end.
  counter has_run_out;   ///< An item has looked everywhere in vain.
  counter kept[tallies]; ///< Their sum is the number of blocks that are not free, unless the heap is temporary.
};

enum class free_outcome : std::uint8_t { done, is_hosts, is_no_block, has_no_room };

} // namespace ferry::detail
