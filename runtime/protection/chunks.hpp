// The state of each chunk of memory that may be protected. Signal handlers read it, so nothing here locks.
#pragma once

#include <ferry/runtime/heap/heap.hpp>
#include <ferry/runtime/support/report.hpp>

#include <span>
#include <sys/mman.h>

namespace ferry::detail {

/// What the host may do with a chunk.
enum class chunk_state : std::uint8_t {
  open,      ///< Anything. No device has a copy.
  read_only, ///< Read it. Devices may have copies, which are the same.
  away,      ///< Nothing: one device has the only current copy.
};

enum class chunk_role : std::uint8_t {
  unknown,   ///< It is free, or no launch has asked about it.
  traveller, ///< It is never protected, and goes to the device with each launch that needs it.
  resident,  ///< It stays on a device when it can.
};

/// All zeros stand for a chunk that no kernel has used.
struct chunk {
  /// A chunk on loan never gets less access than it has. A lender counts and then looks at the state, and a launch
  /// sets the state and then looks at the count, so one of the two sees the other.
  std::atomic<std::uint32_t> loans;
  std::atomic<chunk_state> state;
  std::atomic<bool> is_kept; ///< One of the loans lasts until the block is freed.

  // The lock of `residency` guards the rest.
  chunk_role role;
  chunk_state protection;   ///< That of its pages. It follows the state within one holding of the lock.
  bool has_links;           ///< See `residency::links_of`.
  bool is_travelling;       ///< With the launch that holds the lock.
  bool is_blank;            ///< A device has it, but its block has been freed since, so its bytes do not matter.
  bool was_touched;         ///< The host got it back by a fault, and no kernel has used it since.
  std::uint8_t strikes;     ///< Of a slab: its faults in a row that each came soon after the one before.
  std::uint32_t copies;     ///< A bit for each device whose copy is current.
  std::uint32_t last_fault; ///< The number of the launch before it.
};

inline interval whole_chunks(interval bytes) {
  return {bytes.begin / chunk_size * chunk_size, round_up(bytes.end, chunk_size)};
}

/// The chunks of one stretch of addresses.
class chunk_space {
public:
  /// Call it once. The table takes memory only where it is used.
  void cover(interval addresses) {
    const interval whole = whole_chunks(addresses);
    if (whole.empty()) return;
    void* table = mmap(nullptr, whole.size() / chunk_size * sizeof(chunk), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (table == MAP_FAILED) raise("there is no memory for the record of managed memory");
    table_ = static_cast<chunk*>(table);
    begin_ = whole.begin;
    size_.store(whole.size(), std::memory_order_release);
  }

  interval addresses() const {
    const std::size_t size = size_.load(std::memory_order_acquire);
    return size == 0 ? interval{} : interval::at(begin_, size);
  }
  /// The chunks that have any of the bytes.
  std::span<chunk> over(interval bytes) const {
    const interval whole = whole_chunks(bytes.within(addresses()));
    if (whole.empty()) return {};
    return {table_ + (whole.begin - begin_) / chunk_size, whole.size() / chunk_size};
  }

private:
  chunk* table_ = nullptr;
  std::uintptr_t begin_ = 0;
  std::atomic<std::size_t> size_{0};
};

/// Only these two are ever protected: the managed heap, and the large variables of the main program.
FERRY_DETAIL_SHARED inline chunk_space heap_chunks, global_chunks;

/// The chunks that have any of the bytes; none if they cannot be protected.
inline std::span<chunk> chunks_over(interval bytes) {
  const std::span<chunk> of_heap = heap_chunks.over(bytes);
  return of_heap.empty() ? global_chunks.over(bytes) : of_heap;
}

/// Whether only a device has some of the bytes.
inline bool is_away(interval bytes) {
  const std::span<chunk> chunks = chunks_over(bytes);
  return std::any_of(chunks.begin(), chunks.end(), [](const chunk& one) { return one.state == chunk_state::away; });
}

/// Whether a device has some of the bytes, which a write by the host would take from it.
inline bool has_copies(interval bytes) {
  const std::span<chunk> chunks = chunks_over(bytes);
  return std::any_of(chunks.begin(), chunks.end(), [](const chunk& one) { return one.copies != 0; });
}

inline bool may_be_protected(std::uintptr_t address) { return !chunks_over(interval::at(address, 1)).empty(); }
inline chunk& chunk_at(std::uintptr_t address) { return chunks_over(interval::at(address, 1)).front(); }

} // namespace ferry::detail
