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

/// Chunks by their indices in a block.
struct chunk_range {
  std::size_t first = 0, count = 0;
  friend bool operator==(chunk_range, chunk_range) = default;
};

/// What to fetch while the host works through what a fault at chunk `at` has brought, `reach` chunks to each side. It
/// is empty unless a long scan is moving on. One chunk is left out before it, whose fault asks for the next range.
inline chunk_range next_in_scan(std::span<const chunk> block, std::size_t at, std::size_t reach, chunk_state wanted) {
  constexpr std::size_t shortest_scan = 32;
  if (reach < shortest_scan) return {};
  const auto is_missing = [&](std::size_t index) { return index < block.size() && block[index].state > wanted; };
  const std::size_t above = at + reach + 1, below = at - reach - 1;
  if (is_missing(above) == is_missing(below)) return {};
  if (is_missing(above)) return {above + 1, std::min(reach, block.size() - above - 1)};
  return {below - std::min(reach, below), std::min(reach, below)};
}

/// A slab that the host and a device keep taking from each other does better to travel with each launch.
class slab_strikes {
public:
  static void note_fault(chunk& slab, std::uint32_t launch) {
    const std::uint32_t since = launch - std::exchange(slab.last_fault, launch);
    // A read and then a write are two faults with no launch between.
    if (since != 0) slab.strikes = since > soon ? 0 : std::min(slab.strikes + 1, most);
  }
  /// To let the slabs of a scan travel would only move its faults to the next ones.
  static void note_scan(std::span<chunk> segment, std::size_t at, std::size_t reach) {
    const std::size_t around = reach + 1;
    for (std::size_t i = at - std::min(at, around); i <= at + around && i < segment.size(); ++i) segment[i].strikes = 0;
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
