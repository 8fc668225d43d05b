// The heap's addresses, and the tables beside them that have an entry for each chunk.
#pragma once

#include <ferry/runtime/heap/pages.hpp>
#include <ferry/runtime/heap/size_classes.hpp>

namespace ferry::detail {

inline constexpr std::size_t cache_line_size = 64;

enum class chunk_use : std::uint8_t { none, slab, large_block };

/// All that `free` needs to know of a small block, in one word. It changes under the lock of its pool.
struct alignas(std::uint64_t) chunk_label {
  std::uint32_t chunks_before; ///< In the same span.
  chunk_use use;
  std::uint8_t bin;         ///< Of a large block, any bin of its owner.
  std::uint8_t class_index; ///< That of `bin`.
  std::uint8_t pool;        ///< The number of the `span_pool` that the span came from.

  std::size_t offset_in_span(std::uintptr_t address) const { return chunks_before * chunk_size + address % chunk_size; }
  std::uintptr_t span_begin(std::uintptr_t address) const { return address - offset_in_span(address); }
};
static_assert(bin_count <= UINT8_MAX && std::atomic<chunk_label>::is_always_lock_free);

class free_runs;

/// That of a span's first chunk describes the span. Those of a free run's first and last chunks describe the run.
struct alignas(cache_line_size) chunk_record {
  chunk_record *previous, *next;         ///< In a `record_ring`.
  interval held;                         ///< A span may hold more addresses than it has chunks, to align or to grow.
  std::atomic<const free_runs*> free_in; ///< Null but at the ends of a free run.
  std::atomic<std::size_t> used_size;    ///< The size of `heap_span::used`.
  union {
    std::uint64_t words_with_free_blocks; ///< Of a slab: a bit for each word of its bitmap.
    std::uint64_t parts_in_use;           ///< Of a `divided_block`.
  };
  std::uint16_t free_blocks; ///< Of a slab.
  std::uint8_t pool;         ///< As in the label, which a retired span no longer has.
  bool is_watched, is_divided;
  bool starts_huge_page; ///< The system was last advised to put one here.
};
static_assert(sizeof(chunk_record) == cache_line_size);

/// A bit for each block of a slab, set if it is free.
using slab_bitmap = std::array<std::uint64_t, most_blocks_in_slab / 64>;

/// A circular list.
class record_ring {
public:
  chunk_record* front() const { return front_; }
  /// Null after the last.
  chunk_record* after(const chunk_record& record) const { return record.next == front_ ? nullptr : record.next; }

  void push_back(chunk_record& record) {
    if (!front_) front_ = record.previous = &record;
    record.previous = front_->previous;
    record.next = front_;
    record.previous->next = &record;
    front_->previous = &record;
  }
  void push_front(chunk_record& record) {
    push_back(record);
    front_ = &record;
  }
  void remove(chunk_record& record) {
    if (front_ == &record) front_ = after(record);
    record.previous->next = record.next;
    record.next->previous = record.previous;
  }

private:
  chunk_record* front_ = nullptr;
};

/// It is opened from its low end, with as much of the tables, and never closed again.
class alignas(cache_line_size) heap_arena {
public:
  /// Call it until it succeeds, and not from two threads at once.
  bool reserve() {
    // Under a limit, most is left to stacks, libraries and drivers. Valgrind and the sanitizers refuse the largest.
    const std::size_t share = address_space_limit() / 3;
    for (std::size_t size = share < largest_size ? share : largest_size; size >= shared_segment_size; size /= 2)
      if (try_to_reserve(align_down(size, shared_segment_size))) return true;
    return false;
  }

  interval reserved() const { return first(reserved_size_.load(std::memory_order_acquire)); }
  interval opened() const { return first(opened_size_.load(std::memory_order_acquire)); }
  /// Where the next addresses will be opened.
  std::uintptr_t top() const { return begin() + opened().size(); }
  bool has_reserved(std::uintptr_t address) const { return is_below(reserved_size_, address); }
  bool has_opened(std::uintptr_t address) const { return is_below(opened_size_, address); }

  /// Returns the new addresses, or none. Only one thread at a time may call it.
  interval open_more(std::size_t size) {
    const interval added = interval::at(top(), align_up(size, shared_segment_size));
    const bool is_open = reserved().covers(added) && open_entries(labels_, added) && open_entries(records_, added) &&
                         open_entries(bitmaps_, added) && open_pages(added);
    if (!is_open) return {};
    opened_size_.store(added.end - begin(), std::memory_order_release);
    return added;
  }

  // These take opened addresses.
  chunk_label label(std::uintptr_t address) const { return labels_[index(address)].load(std::memory_order_acquire); }
  chunk_record& record(std::uintptr_t address) const { return records_[index(address)]; }
  slab_bitmap& bitmap(std::uintptr_t address) const { return bitmaps_[index(address)]; }

  /// `label` is that of the first chunk.
  void set_labels(interval chunks, chunk_label label) const {
    std::atomic<chunk_label>* const entries = labels_ + index(chunks.begin);
    auto word = std::bit_cast<std::uint64_t>(label);
    const auto step = std::bit_cast<std::uint64_t>(chunk_label{1, {}, 0, 0, 0});
    for (std::size_t i = 0; i < chunks.size() / chunk_size; ++i, word += step)
      entries[i].store(std::bit_cast<chunk_label>(word), std::memory_order_release);
  }

  /// Asks for huge pages wherever `used` fills one, and for none in the rest of `held`, where they would waste memory.
  void advise_huge_pages(interval held, interval used) const {
    const std::uintptr_t border = align_down(used.end, huge_page_size);
    set_huge({held.begin, border}, true);
    set_huge({border, held.end}, false);
  }

private:
  static constexpr std::size_t largest_size = std::size_t{1} << 40;

  std::uintptr_t begin() const { return begin_.load(std::memory_order_relaxed); }
  interval first(std::size_t size) const { return size == 0 ? interval{} : interval::at(begin(), size); }
  std::size_t index(std::uintptr_t address) const { return (address - begin()) / chunk_size; }
  bool is_below(const std::atomic<std::size_t>& limit, std::uintptr_t address) const {
    const std::size_t size = limit.load(std::memory_order_acquire);
    return address - begin() < size;
  }

  bool try_to_reserve(std::size_t size) {
    const std::size_t chunks = size / chunk_size;
    const std::size_t table_size = chunks * (sizeof(slab_bitmap) + sizeof(chunk_record) + sizeof(chunk_label));
    const std::uintptr_t mapping = map_pages(table_size + shared_segment_size + size, PROT_NONE);
    if (mapping == 0) return false;
    advise_pages(interval::at(mapping, table_size), MADV_NOHUGEPAGE);
    bitmaps_ = reinterpret_cast<slab_bitmap*>(as_pointer(mapping));
    records_ = reinterpret_cast<chunk_record*>(bitmaps_ + chunks);
    labels_ = reinterpret_cast<std::atomic<chunk_label>*>(records_ + chunks);
    begin_.store(align_up(mapping + table_size, shared_segment_size), std::memory_order_relaxed);
    reserved_size_.store(size, std::memory_order_release);
    return true;
  }

  template <class Entry> bool open_entries(Entry* table, interval chunks) const {
    return open_pages({address_of(table + index(chunks.begin)), address_of(table + index(chunks.end))});
  }

  void set_huge(interval pages, bool is_huge) const {
    bool changes = false;
    for (std::uintptr_t page = pages.begin; page < pages.end; page += huge_page_size) {
      if (record(page).starts_huge_page == is_huge) continue;
      record(page).starts_huge_page = is_huge;
      changes = true;
    }
    if (changes) advise_pages(pages, is_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  }

  std::atomic<std::uintptr_t> begin_{0};
  std::atomic<std::size_t> reserved_size_{0}, opened_size_{0};
  std::atomic<chunk_label>* labels_ = nullptr;
  chunk_record* records_ = nullptr;
  slab_bitmap* bitmaps_ = nullptr;
};

} // namespace ferry::detail
