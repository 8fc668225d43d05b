// An address table that leads into mirrors. A kernel indexes that part by address, and it outlives the launch.
#pragma once

#include <ferry/runtime/launch/address_table.hpp>
#include <ferry/runtime/launch/exchange.hpp>

namespace ferry::detail {

inline std::size_t chunks_spanned(const std::vector<address_entry>& runs) {
  return (runs.back().end - runs.front().begin) >> chunk_shift;
}

/// Appends an entry for each run, and then their index. The runs are in order, and apart.
inline void add_indexed_entries(const std::vector<address_entry>& runs, std::uint32_t first_number,
                                std::vector<std::uint64_t>& words) {
  std::vector<std::uint32_t> index(round_up(chunks_spanned(runs), 2));
  for (std::uint32_t number = first_number; const address_entry& run : runs) {
    append_entry(run, words);
    const std::size_t first = (run.begin - runs.front().begin) >> chunk_shift;
    std::fill_n(&index[first], (run.end - run.begin) >> chunk_shift, number++);
  }
  const std::size_t start = words.size();
  words.resize(start + index.size() / 2);
  std::memcpy(&words[start], index.data(), index.size() * sizeof index[0]);
}

/// A form's latest table on the device. The device's lock must be held from `reserve` to `send`.
class lasting_table {
public:
  /// Completes the table's header.
  memory_argument reserve(queue_state& q, device_heap& heap, address_table& table) {
    const std::uint64_t first = table.runs.front().begin >> chunk_shift;
    const std::uint64_t chunks = chunks_spanned(table.runs);
    const std::uint64_t searched = table.words[0];
    if (table.runs != runs_ || searched >= first_indexed_) {
      runs_.clear();
      // The searched entries change more often, and have room to.
      first_indexed_ = std::bit_ceil(searched + 8);
      index_ = first_indexed_ + table.runs.size();
      memory_ = heap.pool.borrow(q, sizeof(address_header) + index_ * sizeof(address_entry) +
                                        round_up(chunks, 2) * sizeof(std::uint32_t));
    }
    const address_header header{searched, index_, first, chunks, 0, {}};
    std::memcpy(table.words.data(), &header, sizeof header);
    return memory_->memory->argument;
  }

  /// Sends only what has changed.
  void send(const work& launch, host_exchange& exchange, address_table& table) {
    if (runs_.empty()) {
      std::vector<std::uint64_t> all = table.words;
      all.resize((sizeof(address_header) + first_indexed_ * sizeof(address_entry)) / sizeof all[0]);
      add_indexed_entries(table.runs, static_cast<std::uint32_t>(first_indexed_), all);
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
  std::vector<address_entry> runs_;             ///< Empty unless the device has their entries.
  std::vector<std::uint64_t> searched_words_;   ///< What the device has before those.
  std::uint64_t first_indexed_ = 0, index_ = 0; ///< Numbers of entries.
};

} // namespace ferry::detail
