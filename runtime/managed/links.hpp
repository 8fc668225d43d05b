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

/// The slab of a library's small blocks that has the address; empty if there is none. Such a slab is never protected,
/// and is copied like memory outside the heap. Its blocks are followed one by one, since together they lead to all else
/// that libraries have.
inline interval library_slab_at(std::uintptr_t address) {
  const chunk_label label = managed_heap::instance().label_at(address);
  if (label.use != chunk_use::slab || owner_of_bin(label.bin) == block_owner::program) return {};
  return interval::at(label.span_begin(address), size_classes[label.class_index].slab_size());
}

/// From so many blocks of libraries on, it is cheaper to take whole slabs.
inline constexpr std::size_t many_library_blocks = 64;

/// Where the pointers in some memory may lead.
struct links {
  std::vector<std::uintptr_t> chunks;  ///< Those that can be protected.
  std::vector<std::uintptr_t> outside; ///< Addresses in other known memory, and in libraries' small blocks.
  std::vector<std::uintptr_t> slabs;   ///< The starts of libraries' slabs that are taken whole.

  void tidy() {
    sort_and_merge(chunks);
    sort_and_merge(outside);
    sort_and_merge(slabs);
  }
  friend bool operator==(const links&, const links&) = default;
};

/// The latest changes that make known links doubtful, so that a search need not start again after each.
class link_changes {
public:
  struct change {
    interval bytes; ///< A chunk that has lost its links or has new ones, or a span.
    bool is_freed;
  };

  /// The number of changes so far.
  std::uint64_t edition() const { return forgotten_ + latest_.size(); }

  void add(const change& next) {
    if (latest_.size() == 2 * least_kept) {
      latest_.erase(latest_.begin(), latest_.begin() + least_kept);
      forgotten_ += least_kept;
    }
    latest_.push_back(next);
  }

  /// Empty if they are no longer all known.
  std::optional<std::vector<change>> since(std::uint64_t earlier) const {
    if (earlier < forgotten_) return {};
    return std::vector(latest_.begin() + static_cast<std::ptrdiff_t>(earlier - forgotten_), latest_.end());
  }

private:
  static constexpr std::size_t least_kept = 256;

  std::vector<change> latest_;
  std::uint64_t forgotten_ = 0;
};

class link_scanner {
public:
  link_scanner(std::shared_ptr<const record_snapshot> record, const device_core& device)
      : record(std::move(record)), device(device), heap_(managed_heap::instance().in_use()), buffers_(list_buffers()),
        all_known_(bounds_of_all()) {}

  void add_word(std::uintptr_t word, links& found) const {
    if (heap_.begin <= word && word < heap_.end) return add_heap_word(word, found);
    if (const auto large = record->large.around(word); !large.empty() && word < large.back().bytes.end)
      return add_chunk(word, found);
    if (!record->stacks.around(word).empty()) found.outside.push_back(word);
    // One address stands for each, so that many pointers into it take no more room than one.
    for (const known_list* list : {&record->globals, &record->foreign, &buffers_})
      for (const known_memory& one : list->around(word))
        if (found.outside.empty() || found.outside.back() != one.bytes.begin) found.outside.push_back(one.bytes.begin);
  }

  /// Another thread may be writing some of the bytes: a neighbour of the blocks that the kernel uses.
  __attribute__((no_sanitize("thread", "address"))) void scan(interval bytes, links& found) const {
    using any_word [[gnu::may_alias]] = std::uintptr_t;
    constexpr std::size_t size = sizeof(any_word);
    for (std::uintptr_t at = round_up(bytes.begin, size); at + size <= bytes.end; at += size) {
      const std::uintptr_t word = *reinterpret_cast<const any_word*>(as_pointer(at));
      if (word - all_known_.begin <= all_known_.size()) add_word(word, found);
    }
  }

  const std::shared_ptr<const record_snapshot> record;
  const device_core& device;

private:
  static known_list list_buffers() {
    std::vector<known_memory> all;
    address_book::instance().for_each([&](const allocation& one) { all.push_back({one.addresses}); });
    return known_list(std::move(all));
  }

  interval bounds_of_all() const {
    interval bounds = heap_;
    for (const known_list* list : {&record->globals, &record->foreign, &record->stacks, &buffers_})
      if (const std::vector<known_memory>& all = list->all(); !all.empty())
        bounds.include({all.front().bytes.begin, all.back().bytes.end});
    return bounds;
  }

  void add_heap_word(std::uintptr_t word, links& found) const {
    const interval slab = library_slab_at(word);
    if (slab.empty())
      add_chunk(word, found);
    else if (found.outside.size() < many_library_blocks)
      found.outside.push_back(word);
    else if (found.slabs.empty() || found.slabs.back() != slab.begin)
      found.slabs.push_back(slab.begin);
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
  const interval all_known_;
  mutable std::array<std::size_t, 1024> places_{};
};

} // namespace ferry::detail
