// Finds the words of some bytes that may be pointers. A block from `malloc` has no type, so any aligned word that
// points into known memory counts.
#pragma once

#include <ferry/runtime/managed/record.hpp>
#include <ferry/runtime/memory/address_book.hpp>

namespace ferry::detail {

inline void sort_and_merge(std::vector<std::uintptr_t>& numbers) {
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

/// Where the pointers in some memory may lead.
struct links {
  std::vector<std::uintptr_t> chunks;  ///< Those that can be protected.
  std::vector<std::uintptr_t> outside; ///< Addresses in other known memory.

  void tidy() {
    sort_and_merge(chunks);
    sort_and_merge(outside);
  }
  friend bool operator==(const links&, const links&) = default;
};

class link_scanner {
public:
  link_scanner(std::shared_ptr<const record_snapshot> record, const device_core& device)
      : record(std::move(record)), device(device), heap_(managed_heap::instance().in_use()), buffers_(list_buffers()) {}

  void add_word(std::uintptr_t word, links& found) const {
    if (heap_.begin <= word && word < heap_.end) return add_chunk(word, found);
    constexpr std::uintptr_t past_all_addresses = std::uintptr_t{1} << 56;
    if (word < chunk_size || word >= past_all_addresses) return;
    if (const auto large = record->large.around(word); !large.empty() && word < large.back().bytes.end)
      return add_chunk(word, found);
    if (!record->stacks.around(word).empty()) found.outside.push_back(word);
    // One address stands for each, so that many pointers into it take no more room than one.
    for (const known_list* list : {&record->globals, &record->foreign, &buffers_})
      for (const known_memory& one : list->around(word))
        if (found.outside.empty() || found.outside.back() != one.bytes.begin) found.outside.push_back(one.bytes.begin);
  }

  /// Another thread may be writing some of the bytes: a neighbour of the blocks that the kernel uses.
  [[gnu::no_sanitize("thread", "address")]] void scan(interval bytes, links& found) const {
    using any_word [[gnu::may_alias]] = std::uintptr_t;
    constexpr std::size_t size = sizeof(any_word);
    for (std::uintptr_t at = round_up(bytes.begin, size); at + size <= bytes.end; at += size)
      add_word(*reinterpret_cast<const any_word*>(as_pointer(at)), found);
  }

  const std::shared_ptr<const record_snapshot> record;
  const device_core& device;

private:
  static known_list list_buffers() {
    std::vector<known_memory> all;
    address_book::instance().for_each([&](const allocation& one) { all.push_back({one.addresses}); });
    return known_list(std::move(all));
  }

  /// Most of a slab's pointers lead to a few chunks, and are left out here before they need sorting.
  void add_chunk(std::uintptr_t address, links& found) const {
    const std::uintptr_t number = address / chunk_size;
    std::size_t& place = places_[number % places_.size()];
    if (place < found.chunks.size() && found.chunks[place] == number * chunk_size) return;
    place = found.chunks.size();
    found.chunks.push_back(number * chunk_size);
  }

  const interval heap_;
  const known_list buffers_;
  mutable std::array<std::size_t, 1024> places_{};
};

} // namespace ferry::detail
