// Finds or makes the mirrors for a launch's managed areas. The device's lock must be held.
#pragma once

#include <ferry/runtime/managed/residency.hpp>

namespace ferry::detail {

class mirror_finder : immovable {
public:
  mirror_finder(residency& state, device_mirrors& side, const record_snapshot& record, queue_state& q,
                device_heap& heap)
      : state_(state), side_(side), record_(record), queue_(q), heap_(heap) {}

  /// Unless `take` has been called, the areas are left as they were.
  ~mirror_finder() {
    for (const mirrored_use& one : uses_) --one.place->visits;
  }

  /// Returns false if the area cannot have a mirror. `is_named` says that the kernel captures it, and that no stray
  /// word may have led to it.
  bool add(const area& memory, bool is_named, bool writes_pointers, bool takes_whole_chunks) {
    std::unique_lock lock(state_);
    const heap_span* span = state_.span_at(memory.bytes.begin, record_);
    if (!span || !span->segment.covers(memory.bytes)) return false;
    if (is_named) adopt(*span);
    const interval segment = span->segment;
    mirror* place = side_.find(segment.begin);
    if (!place || place->segment != segment) place = make(segment, lock);
    if (!place) return false;
    ++place->visits;
    uses_.push_back({takes_whole_chunks ? whole_chunks(memory.bytes) : memory.bytes, place, memory.written,
                     memory.written && writes_pointers});
    return true;
  }

  std::size_t count_mirrors() const {
    std::vector<std::uintptr_t> all;
    all.reserve(uses_.size());
    for (const mirrored_use& one : uses_) all.push_back(address_of(one.place));
    sort_and_merge(all);
    return all.size();
  }

  /// One for each area, in their order. The caller must end their visits.
  std::vector<mirrored_use> take() { return std::exchange(uses_, {}); }

private:
  /// A library's large block may be one that it keeps to itself and hands to the system, until a kernel names it.
  static void adopt(const heap_span& span) {
    if (span.is_slab || span.owner != block_owner::library || chunk_at(span.bytes.begin).role == chunk_role::resident)
      return;
    for (chunk& one : chunks_over(span.bytes)) one.role = chunk_role::resident;
  }

  /// Null if the device has no room. The launch may need only a part of the segment, which may still fit.
  mirror* make(interval segment, std::unique_lock<residency>& lock) {
    const device_limits& limits = side_.device.info.limits;
    if (segment.size() > std::min(limits.max_allocation, limits.global_memory)) return nullptr;
    state_.retire_mirrors(side_, segment);
    side_.free_the_dead();
    // The pool may need the lock to make room.
    lock.unlock();
    device_block memory = heap_.pool.try_to_borrow(queue_, segment.size());
    lock.lock();
    return memory ? &side_.add(segment, std::move(memory)) : nullptr;
  }

  residency& state_;
  device_mirrors& side_;
  const record_snapshot& record_;
  queue_state& queue_;
  device_heap& heap_;
  std::vector<mirrored_use> uses_;
};

} // namespace ferry::detail
