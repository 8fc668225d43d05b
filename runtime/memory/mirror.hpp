// Managed memory on a device.
#pragma once

#include <ferry/runtime/memory/pool.hpp>

namespace ferry::detail {

/// The device memory that stands for one segment of managed memory. Each chunk's state says if its part is current.
struct mirror : immovable {
  mirror(interval segment, device_block memory) : segment(segment), memory(std::move(memory)) {}

  interval on_device(interval bytes) const {
    assert(segment.covers(bytes));
    return memory->part(bytes.begin - segment.begin, bytes.size());
  }

  const interval segment;
  const device_block memory;
  std::uint64_t last_use = 0; ///< The number of a launch.
  unsigned visits = 0;        ///< Launches that are about to use it. It is not freed meanwhile.
  bool is_dead = false;       ///< The segment has been freed.
};

/// Managed bytes that a command uses in their mirror.
struct mirrored_use {
  interval bytes;
  mirror* place;
  bool written;
  bool writes_pointers; ///< What is written may be a pointer.
};

} // namespace ferry::detail
