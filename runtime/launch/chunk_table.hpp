// An address table that leads into mirrors. A kernel indexes that part by address, and it outlives the launch.
#pragma once

#include <ferry/runtime/launch/address_table.hpp>
#include <ferry/runtime/launch/exchange.hpp>

namespace ferry::detail {

/// Appends an entry for each chunk from the first run to the last. The runs are in order, and apart.
inline void add_entries_by_chunk(std::span<const address_entry> runs, std::vector<std::uint64_t>& words) {
  std::uintptr_t address = runs.front().begin;
  for (const address_entry& run : runs)
    for (; address != run.end; address += std::size_t{1} << chunk_shift)
      append_entry(address < run.begin ? missing_entry : run, words);
}

/// A form's latest table on the device. The device's lock must be held from `reserve` to `send`.
class lasting_table {
public:
  /// Completes the table's header.
  memory_argument reserve(queue_state& q, device_heap& heap, address_table& table) {
    const std::uint64_t first = table.runs.front().begin >> chunk_shift;
    const std::uint64_t chunks = (table.runs.back().end >> chunk_shift) - first;
    const std::uint64_t searched = table.words[0];
    if (table.runs != runs_ || searched >= first_indexed_) {
      runs_.clear();
      // The searched entries change more often, and have room to.
      first_indexed_ = std::bit_ceil(searched + 8);
      memory_ = heap.pool.borrow(q, sizeof(address_header) + (first_indexed_ + chunks) * sizeof(address_entry));
    }
    const address_header header{searched, first_indexed_, first, chunks};
    std::memcpy(table.words.data(), &header, sizeof header);
    return memory_->memory->argument;
  }

  /// Sends only what has changed.
  void send(const work& launch, host_exchange& exchange, address_table& table) {
    if (runs_.empty()) {
      std::vector<std::uint64_t> all = table.words;
      all.resize((sizeof(address_header) + first_indexed_ * sizeof(address_entry)) / sizeof all[0]);
      add_entries_by_chunk(table.runs, all);
      exchange.send(launch, *memory_, std::move(all));
    } else if (table.words != searched_words_) {
      searched_words_.clear();
      exchange.send(launch, *memory_, table.words);
    }
    runs_ = std::move(table.runs);
    searched_words_ = std::move(table.words);
    use(launch, memory_->users, memory_->addresses, false);
  }

private:
  device_block memory_;
  std::vector<address_entry> runs_;           ///< Empty unless the device has their entries.
  std::vector<std::uint64_t> searched_words_; ///< What the device has before those.
  std::uint64_t first_indexed_ = 0;
};

} // namespace ferry::detail
