// How much one fault brings home. A fault costs as much as moving several chunks, so a scan should need few; but a look
// at one element should move one chunk.
#pragma once

#include <ferry/runtime/protection/chunks.hpp>

namespace ferry::detail {

/// In chunks: 32 MiB, which fills the bus.
inline constexpr std::size_t longest_read_ahead = 512;

/// The number of chunks on each side of chunk `at` that should come with it. That is the greatest reach within which
/// the host has already touched as many as lie on one side. So it doubles along a scan in either direction, and also
/// grows when accesses are scattered but many.
inline std::size_t read_ahead(std::span<const chunk> block, std::size_t at, chunk_state wanted) {
  const auto is_touched = [&](std::size_t index) {
    return index < block.size() && block[index].was_touched && block[index].state <= wanted;
  };
  std::size_t touched = 0, best = 0;
  for (std::size_t reach = 1; reach <= std::min(longest_read_ahead, block.size()); ++reach) {
    touched += is_touched(at - reach) + is_touched(at + reach);
    if (touched >= reach) best = reach;
  }
  return best == 0 ? 0 : best - 1;
}

/// A slab that the host and a device keep taking from each other does better to travel with each launch.
class slab_strikes {
public:
  static void note_fault(chunk& slab, std::uint32_t launch) {
    const std::uint32_t since = launch - std::exchange(slab.last_fault, launch);
    // A read and then a write are two faults with no launch between.
    if (since != 0) slab.strikes = since > soon ? 0 : std::min(slab.strikes + 1, most);
  }
  static bool keeps_faulting(const chunk& slab, std::uint32_t launch) {
    return slab.strikes == most && launch - slab.last_fault < rest;
  }

private:
  static constexpr int most = 4;
  /// In launches.
  static constexpr std::uint32_t soon = 4, rest = 1024;
};

} // namespace ferry::detail
