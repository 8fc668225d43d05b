// Makes spans out of free chunks, and decides when the memory of free chunks goes back to the system.
#pragma once

#include <ferry/runtime/heap/free_runs.hpp>
#include <ferry/runtime/heap/lock.hpp>

#include <optional>

namespace ferry::detail {

struct span_request {
  std::size_t used_size; ///< Whole pages.
  chunk_use use;
  std::size_t bin;
  std::size_t alignment = chunk_size;
  std::size_t room_to_grow = 0;
};

struct new_span {
  std::uintptr_t begin = 0; ///< Zero if there is no memory.
  bool is_zeroed = false;
};

/// The root pool has the arena's addresses. Each of its spans is a segment of its own. The other pools get shared
/// segments from it, and keep them. Free chunks are *dirty* while they may have memory, and *clean* once it is purged.
class alignas(cache_line_size) span_pool {
public:
  /// `root` is null for the root itself.
  void start(heap_arena& arena, std::size_t number, span_pool* root) {
    arena_ = &arena;
    number_ = number;
    root_ = root;
  }

  heap_lock& lock() { return lock_; }

  new_span make_span(const span_request& request) {
    const std::size_t size = align_up(request.used_size + request.room_to_grow, granule());
    const std::size_t alignment = request.alignment > granule() ? request.alignment : granule();
    interval held;
    bool is_clean = false;
    {
      const heap_guard guard(lock_);
      held = dirty_.take(*arena_, size, alignment);
      is_clean = held.empty();
      if (is_clean) held = take_clean(size, alignment);
      if (held.empty()) return {};
      count_as_busy(size);
      describe(held, request);
    }
    if (is_root()) arena_->advise_huge_pages(held, interval::at(held.begin, request.used_size));
    if (is_clean) purge_surplus();
    return {held.begin, is_clean};
  }

  /// Changes the size of a large block where it is, if that can be done.
  bool resize_span(std::uintptr_t begin, std::size_t used_size) {
    chunk_record& record = arena_->record(begin);
    const std::size_t old_size = record.used_size.load(std::memory_order_relaxed);
    if (used_size == old_size) return true;
    const interval old_held = record.held, needed = interval::at(begin, align_up(used_size, granule()));
    // A block that grows keeps its room to grow further.
    const interval held = used_size > old_size && old_held.covers(needed) ? old_held : needed;
    {
      const heap_guard guard(lock_);
      if (record.is_watched) return used_size < old_size;
      if (held.end > old_held.end && !take_following(old_held, held.end)) return false;
      if (held.end < old_held.end) add_dirty({held.end, old_held.end});
      record.held = held;
      record.used_size.store(used_size, std::memory_order_relaxed);
      relabel(begin, align_up(old_size, chunk_size), align_up(used_size, chunk_size));
    }
    if (is_root() && (held != old_held || used_size / huge_page_size != old_size / huge_page_size))
      arena_->advise_huge_pages(held, interval::at(begin, used_size));
    if (held != old_held) purge_surplus();
    return true;
  }

  /// Empty if the address is not in a span of this pool.
  std::optional<heap_span> watch(std::uintptr_t address) {
    const heap_guard guard(lock_);
    const chunk_label label = arena_->label(address);
    if (label.use == chunk_use::none || label.pool != number_) return {};
    arena_->record(label.span_begin(address)).is_watched = true;
    return span_at(label.span_begin(address));
  }

  /// Ends a span. If it was watched it is returned, and its chunks wait for `recycle`.
  std::optional<heap_span> end_span(std::uintptr_t begin) {
    bool must_purge = false;
    {
      const heap_guard guard(lock_);
      const heap_span span = span_at(begin);
      arena_->set_labels(span.bytes, {});
      if (arena_->record(begin).is_watched) return span;
      add_dirty(arena_->record(begin).held);
      must_purge = surplus() != 0;
    }
    if (must_purge) purge_surplus();
    return {};
  }

  /// Ends a span unless it is watched, and returns whether it did. The caller has its chunks until `recycle`.
  bool withdraw_span(std::uintptr_t begin) {
    const heap_guard guard(lock_);
    if (arena_->record(begin).is_watched) return false;
    arena_->set_labels(span_at(begin).bytes, {});
    return true;
  }

  void recycle(std::uintptr_t begin) {
    {
      const heap_guard guard(lock_);
      chunk_record& record = arena_->record(begin);
      assert(arena_->label(begin).use == chunk_use::none && !record.free_in.load(std::memory_order_relaxed));
      record.is_watched = false;
      add_dirty(record.held);
    }
    purge_surplus();
  }

  /// Dirty chunks that a pool may keep however few it has in use. glibc keeps up to 64 MiB in each of its arenas.
  static constexpr std::size_t root_cache_size = std::size_t{64} << 20, shared_cache_size = std::size_t{32} << 20;

private:
  bool is_root() const { return !root_; }
  std::size_t granule() const { return is_root() ? huge_page_size : chunk_size; }
  /// What a run at this address must stay in.
  interval bounds(std::uintptr_t address) const {
    return is_root() ? arena_->opened() : interval::at(align_down(address, shared_segment_size), shared_segment_size);
  }

  void describe(interval held, const span_request& request) {
    chunk_record& record = arena_->record(held.begin);
    record.held = held;
    record.pool = number_;
    record.is_divided = false;
    record.used_size.store(request.used_size, std::memory_order_relaxed);
    const chunk_label label{0, request.use, static_cast<std::uint8_t>(request.bin),
                            static_cast<std::uint8_t>(class_of_bin(request.bin)), number_};
    arena_->set_labels(interval::at(held.begin, align_up(request.used_size, chunk_size)), label);
  }

  /// Labels only the chunks that a span gains or loses, so that growth by small steps takes constant time.
  void relabel(std::uintptr_t begin, std::size_t old_size, std::size_t new_size) {
    if (new_size < old_size) return arena_->set_labels({begin + new_size, begin + old_size}, {});
    chunk_label label = arena_->label(begin);
    label.chunks_before = old_size / chunk_size;
    arena_->set_labels({begin + old_size, begin + new_size}, label);
  }

  heap_span span_at(std::uintptr_t begin) const {
    const chunk_label label = arena_->label(begin);
    // Two threads may have freed it at once.
    if (label.use == chunk_use::none) abort_for_bad_block(begin);
    const interval used = interval::at(begin, arena_->record(begin).used_size.load(std::memory_order_relaxed));
    const interval bytes{begin, align_up(used.end, chunk_size)};
    return {bytes, used, is_root() ? bytes : bounds(begin), owner_of_bin(label.bin), label.use == chunk_use::slab};
  }

  void count_as_busy(std::size_t size) {
    busy_size_ += size;
    if (busy_size_ > peak_busy_size_) peak_busy_size_ = busy_size_;
  }
  void add_dirty(interval chunks) {
    busy_size_ -= chunks.size();
    dirty_.add(*arena_, chunks, bounds(chunks.begin));
  }
  bool add_clean(interval chunks) {
    if (!chunks.empty()) clean_.add(*arena_, chunks, bounds(chunks.begin));
    return !chunks.empty();
  }

  interval take_clean(std::size_t size, std::size_t alignment) {
    if (const interval found = clean_.take(*arena_, size, alignment); !found.empty()) return found;
    if (is_root() ? open_for(size, alignment) : add_clean(root_->give_segment()))
      return clean_.take(*arena_, size, alignment);
    // The addresses have run out, but dirty and clean neighbours may be enough together.
    while (dirty_.total_size() != 0) {
      const interval run = dirty_.take_up_to(*arena_, SIZE_MAX);
      purge_pages(run);
      add_clean(run);
    }
    if (const interval found = clean_.take(*arena_, size, alignment); !found.empty()) return found;
    return is_root() && open_for(size, alignment) ? clean_.take(*arena_, size, alignment) : interval{};
  }

  /// Opens enough of the arena that the clean run at its end has room.
  bool open_for(std::size_t size, std::size_t alignment) {
    const std::uintptr_t top = arena_->top();
    const interval last = arena_->opened().empty() ? interval{} : clean_.run_with_end_at(*arena_, top - 1);
    return add_clean(arena_->open_more(align_up(top - last.size(), alignment) + size - top));
  }

  interval give_segment() {
    const heap_guard guard(lock_);
    const interval segment = take_clean(shared_segment_size, shared_segment_size);
    if (!segment.empty()) arena_->advise_huge_pages(segment, interval::at(segment.begin, 0));
    return segment;
  }

  free_runs* set_with_run_at(std::uintptr_t address) {
    for (free_runs* set : {&dirty_, &clean_})
      if (!set->run_with_end_at(*arena_, address).empty()) return set;
    return nullptr;
  }

  /// Takes all chunks from the end of `held` up to `end`, or none.
  bool take_following(interval held, std::uintptr_t end) {
    if (!is_root() && (end > bounds(held.begin).end || end - held.begin > largest_shared_span)) return false;
    for (std::uintptr_t next = held.end; next < end; next = arena_->record(next).held.end) {
      if (is_root() && next == arena_->top()) {
        if (!add_clean(arena_->open_more(end - next))) return false;
        break;
      }
      if (!set_with_run_at(next)) return false;
    }
    for (std::uintptr_t next = held.end; next < end;) {
      const interval run = arena_->record(next).held;
      set_with_run_at(next)->remove(*arena_, run, run.within({next, end}));
      next = run.end;
    }
    count_as_busy(end - held.end);
    return true;
  }

  /// The dirty bytes beyond two limits. One keeps the cache modest. The other keeps it from raising the peak of the
  /// process's memory by more than a little.
  std::size_t surplus() const {
    const auto least = [](std::size_t a, std::size_t b) { return a < b ? a : b; };
    const std::size_t base = is_root() ? root_cache_size : shared_cache_size;
    const std::size_t modest = base + least(busy_size_ / 2, 4 * base);
    constexpr std::size_t least_margin = std::size_t{512} << 10;
    const std::size_t under_peak = peak_busy_size_ + peak_busy_size_ / 8 + least_margin - busy_size_;
    return dirty_.total_size() - least(dirty_.total_size(), least(modest, under_peak));
  }

  /// Other threads may use the pool while the system works.
  void purge_surplus() {
    for (interval purged;;) {
      {
        const heap_guard guard(lock_);
        add_clean(purged);
        if (surplus() == 0) return;
        constexpr std::size_t least_worth_a_call = std::size_t{512} << 10;
        purged = dirty_.take_up_to(*arena_, align_up(align_up(surplus(), least_worth_a_call), granule()));
      }
      purge_pages(purged);
    }
  }

  heap_lock lock_; ///< A thread may take the root's while it holds another pool's.
  heap_arena* arena_ = nullptr;
  span_pool* root_ = nullptr;
  std::uint8_t number_ = 0;
  std::size_t busy_size_ = 0, peak_busy_size_ = 0; ///< What spans hold, retired ones included.
  free_runs dirty_, clean_;
};

} // namespace ferry::detail
