// The memory behind `malloc` in CUDA kernels, whose blocks outlive the launch. The host clears this head and sets
// `units`; the blocks follow it. stdlib/support/lasting_heap.hpp has the allocator.
#pragma once

#include <cstdint>

namespace ferry::detail {

struct lasting_heap {
  static constexpr unsigned unit = 16, classes = 32, shards = 256;

  std::uint64_t units, used;
  /// For blocks of each power of two. The low half is the first free block's unit, or 0; the high half counts changes.
  std::uint64_t free_lists[classes][shards];
};

} // namespace ferry::detail
