// The words in which the managed heap speaks to the rest of the runtime.
#pragma once

#include <ferry/runtime/support/interval.hpp>

namespace ferry::detail {

/// The unit in which memory is protected and moved.
inline constexpr std::size_t chunk_size = std::size_t{64} << 10;

/// Blocks of different owners never share a span.
enum class block_owner : std::uint8_t {
  program,  ///< Code that was built with Ferry.
  library,  ///< Any other, but for the next.
  c_library ///< The C library and the loader, which give their blocks to the system unseen.
};
inline constexpr std::size_t block_owner_count = 3;

/// Whole chunks that are one large block, or a slab of small ones.
struct heap_span {
  interval bytes;   ///< Whole chunks.
  interval used;    ///< Those of them that blocks can have: a large block's pages, or all of a slab.
  interval segment; ///< What one allocation on a device stands for: this span alone, or this one and its neighbours.
  block_owner owner;
  bool is_slab;
};

/// Spans up to `largest_shared_span` lie in segments of this size and alignment, which never become anything else.
inline constexpr std::size_t shared_segment_size = std::size_t{32} << 20;
inline constexpr std::size_t largest_shared_span = (std::size_t{4} << 20) - chunk_size;

} // namespace ferry::detail
