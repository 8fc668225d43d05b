// A set of free chunks, kept as runs of neighbours and sorted by length.
#pragma once

#include <ferry/runtime/heap/arena.hpp>

namespace ferry::detail {

/// Its pool's lock guards it, and the records at the ends of its runs.
class free_runs {
public:
  std::size_t total_size() const { return total_size_; }

  /// Joins the chunks to the runs on either side, as far as those lie in `bounds`.
  void add(const heap_arena& arena, interval chunks, interval bounds) {
    const interval before = chunks.begin > bounds.begin ? run_with_end_at(arena, chunks.begin - 1) : interval{};
    const interval after = chunks.end < bounds.end ? run_with_end_at(arena, chunks.end) : interval{};
    for (const interval neighbour : {before, after}) {
      if (neighbour.empty()) continue;
      unlink(arena, neighbour);
      chunks.include(neighbour);
    }
    link(arena, chunks);
  }

  /// Takes `part` out of one of the runs.
  void remove(const heap_arena& arena, interval run, interval part) {
    assert(run.covers(part));
    unlink(arena, run);
    if (run.begin < part.begin) link(arena, {run.begin, part.begin});
    if (part.end < run.end) link(arena, {part.end, run.end});
  }

  /// The run whose first or last chunk has the address, if there is one.
  interval run_with_end_at(const heap_arena& arena, std::uintptr_t address) const {
    const chunk_record& record = arena.record(address);
    return record.free_in.load(std::memory_order_relaxed) == this ? record.held : interval{};
  }

  /// Takes from the shortest of the short runs that will do, or else from the lowest of the long. Empty if none does.
  interval take(const heap_arena& arena, std::size_t size, std::size_t alignment) {
    const auto part_of = [&](interval run) { return interval::at(align_up(run.begin, alignment), size); };
    for (std::uint64_t rings = filled_rings_ >> ring_for(size) << ring_for(size); rings != 0; rings &= rings - 1) {
      const std::size_t index = std::countr_zero(rings);
      interval best;
      for (const chunk_record* run = rings_[index].front(); run; run = rings_[index].after(*run)) {
        if (!run->held.covers(part_of(run->held))) continue;
        if (best.empty() || run->held.begin < best.begin) best = run->held;
        if (index != long_runs) break;
      }
      if (best.empty()) continue;
      remove(arena, best, part_of(best));
      return part_of(best);
    }
    return {};
  }

  /// Takes up to `size` bytes from the end of the oldest among the longest runs. There must be a run.
  interval take_up_to(const heap_arena& arena, std::size_t size) {
    assert(filled_rings_ != 0);
    const interval run = rings_[std::bit_width(filled_rings_) - 1].front()->previous->held;
    const interval part{run.size() > size ? run.end - size : run.begin, run.end};
    remove(arena, run, part);
    return part;
  }

private:
  /// Each ring before this one has the runs of one length.
  static constexpr std::size_t long_runs = 63;
  static std::size_t ring_for(std::size_t size) {
    return size / chunk_size > long_runs ? long_runs : size / chunk_size - 1;
  }

  void link(const heap_arena& arena, interval run) {
    for (const std::uintptr_t end : {run.begin, run.end - 1}) {
      arena.record(end).held = run;
      arena.record(end).free_in.store(this, std::memory_order_relaxed);
    }
    const std::size_t index = ring_for(run.size());
    rings_[index].push_front(arena.record(run.begin));
    filled_rings_ |= std::uint64_t{1} << index;
    total_size_ += run.size();
  }

  void unlink(const heap_arena& arena, interval run) {
    for (const std::uintptr_t end : {run.begin, run.end - 1})
      arena.record(end).free_in.store(nullptr, std::memory_order_relaxed);
    const std::size_t index = ring_for(run.size());
    rings_[index].remove(arena.record(run.begin));
    if (!rings_[index].front()) filled_rings_ &= ~(std::uint64_t{1} << index);
    total_size_ -= run.size();
  }

  std::uint64_t filled_rings_ = 0;
  std::size_t total_size_ = 0;
  record_ring rings_[long_runs + 1];
};

} // namespace ferry::detail
