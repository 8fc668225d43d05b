// What kernels and the runtime exchange through device memory.
#pragma once

#include <cstdint>

namespace ferry::detail {

/// A kernel that follows pointers found in memory takes this many memory objects for them to point into.
inline constexpr unsigned address_slots = 16;

/// Maps host addresses to the device: add `delta` and the slot's own address. A slot of `address_slots` or more adds
/// nothing. A pointer may lie from `begin` to `end`, inclusive, and an access must lie between the two.
struct address_entry {
  std::uint64_t begin, end, delta, slot;

  friend bool operator==(const address_entry&, const address_entry&) = default;
};

/// The delta of an address that the launch does not know.
inline constexpr std::uint64_t missing_delta = std::uint64_t{1} << 63;

inline constexpr address_entry missing_entry{0, ~std::uint64_t{0}, missing_delta, address_slots};

/// Managed memory is found in chunks of 2 to this power bytes.
inline constexpr unsigned chunk_shift = 16;

/// Starts the address table. Then come `searched` entries in ascending order, `missing_entry`, and later the entries of
/// managed memory. In the place of entry `index` start the 32-bit numbers of the entries for `chunks` chunks of that.
/// So items that follow pointers to many chunks still read few cache lines. The number 0 says to search: a library's
/// small blocks are copied, and may lie between the chunks that have mirrors.
///
/// If it has no such index, it may have a hash table of `hash_mask + 1` numbers in that place. Each small entry is
/// there for every granule that it touches, as one more than its number, at `hash_of_granule` or soon after.
struct address_header {
  std::uint64_t searched, index, first_chunk, chunks;
  std::uint64_t hash_mask, unused[3]; ///< An entry then lies in one cache line.
};

inline constexpr unsigned granule_shift = 5;
constexpr std::uint32_t hash_of_granule(std::uint64_t address) {
  return (address >> granule_shift) * 0x9e3779b97f4a7c15 >> 32;
}

/// Filled by the first item that fails.
struct failure_record {
  std::uint32_t failed, kernel_id;
  std::uint64_t site, item[3];
};

/// Starts the output of a queue's kernels. Records of 64-bit words follow: the kernel's id and one more than the
/// index in `form::prints`, 32 bits each; then a word for each argument. A string's word is its length, and its bytes
/// follow. A first word of 0 ends the records early.
struct print_header {
  std::uint32_t used, capacity; ///< In words.
  std::uint32_t lost, unused;
};

} // namespace ferry::detail
