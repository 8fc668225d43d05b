// Which side has each chunk of managed memory, and how chunks come home.
//
//             a launch reads it             a launch writes it
//     open  ──────────────────►  read_only  ──────────────────►  away
//           ◄──────────────────             ◄──────────────────
//             the host writes it            the host or another device reads it
//
// One lock guards it all. It comes after a device's lock and before the heap's. Whoever holds it must not touch the
// program's memory unless the chunk's state allows that, as the service thread needs the lock to serve a fault.
#pragma once

#include <ferry/runtime/heap/owners.hpp>
#include <ferry/runtime/managed/device_mirrors.hpp>
#include <ferry/runtime/managed/links.hpp>
#include <ferry/runtime/managed/protector.hpp>
#include <ferry/runtime/managed/read_ahead.hpp>
#include <ferry/runtime/support/catching.hpp>

#include <unordered_map>

namespace ferry::detail {

class residency : immovable {
public:
  void lock() { mutex_.lock(); }
  /// Also sees to the spans that were freed meanwhile.
  void unlock() noexcept {
    mutex_.unlock();
    settle_if_free();
  }

  /// Takes a span that the program has freed. It never waits: the caller may be a driver's thread, which the holder of
  /// the lock is waiting for.
  void retire(const heap_span& span) noexcept {
    {
      const std::lock_guard lock(retired_mutex_);
      retired_.push_back(span);
      has_retired_ = true;
    }
    settle_if_free();
  }

  /// For a block that the program has freed. Makes what a device has of it blank, unless it returns false. It never
  /// waits either.
  bool make_blank(interval block) noexcept {
    if (!mutex_.try_lock()) return false;
    const std::lock_guard lock(*this, std::adopt_lock);
    const std::span<chunk> chunks = chunks_over(block);
    if (std::any_of(chunks.begin(), chunks.end(), [](const chunk& one) { return one.loans != 0; })) return false;
    for (chunk& one : chunks) {
      one.is_blank = one.copies != 0;
      one.was_touched = false;
    }
    ++state_edition;
    return true;
  }

  // The lock must be held for all that follows.

  /// The span in use that has the address; null if there is none. From now on its chunks have a role.
  const heap_span* span_at(std::uintptr_t address, const record_snapshot& record) {
    if (const heap_span* known = known_span_at(address)) return known;
    const std::optional<heap_span> found =
        managed_heap::holds(address) ? managed_heap::instance().watch(address) : span_of_global(address, record);
    if (!found) return nullptr;
    const chunk_role role = found->owner == block_owner::program ? chunk_role::resident : chunk_role::traveller;
    for (chunk& one : chunks_over(found->bytes)) one.role = role;
    return &spans_.emplace(found->bytes.end, *found).first->second;
  }

  const heap_span* known_span_at(std::uintptr_t address) const {
    const auto found = spans_.upper_bound(address);
    return found != spans_.end() && found->second.bytes.begin <= address ? &found->second : nullptr;
  }

  device_mirrors* mirrors_of(const device_core& device) const {
    for (const std::unique_ptr<device_mirrors>& one : devices_)
      if (&one->device == &device) return one.get();
    return nullptr;
  }
  /// Null if there are more devices than a chunk has bits for.
  device_mirrors* add_device(device_core& device) {
    if (devices_.size() == 8 * sizeof(chunk::copies)) return nullptr;
    return devices_.emplace_back(std::make_unique<device_mirrors>(device, 1U << devices_.size())).get();
  }

  /// Gives a chunk a state with less access, if it may have one. The caller then changes its protection.
  bool tighten(chunk& one, chunk_state state) const {
    const chunk_state before = one.state;
    if (before >= state) return true;
    if (one.role != chunk_role::resident || suspensions != 0 || pages.has_too_many_edges()) return false;
    if (slab_strikes::keeps_faulting(one, launches)) return false;
    one.state = state;
    if (one.loans != 0) {
      one.state = before;
      return false;
    }
    one.was_touched = false;
    return true;
  }

  /// For those of the chunks that are open, and may be protected.
  void make_read_only(interval bytes) {
    const auto takes_it = [&](chunk& one) {
      return one.state == chunk_state::open && tighten(one, chunk_state::read_only);
    };
    for_each_run(bytes, takes_it, [&](interval run) { pages.protect(run, chunk_state::read_only); });
  }

  void close_what_is_away(interval bytes) {
    const auto is_due = [](const chunk& one) { return one.state == chunk_state::away && one.protection != one.state; };
    for_each_run(bytes, is_due, [&](interval run) { pages.protect(run, chunk_state::away); });
  }

  /// Gives the host at least so much access to the chunks that have any of the bytes. Returns how much came from
  /// devices.
  std::size_t bring_home(interval bytes, chunk_state wanted) {
    std::size_t fetched = 0;
    for (const std::unique_ptr<device_mirrors>& side : devices_) fetched += fetch_from(*side, bytes, wanted);
    if (wanted == chunk_state::read_only) return fetched;
    for_each_run(
        bytes, [](const chunk& one) { return one.state == chunk_state::read_only; },
        [&](interval run) {
          pages.protect(run, chunk_state::open);
          set_state(run, chunk_state::open);
        });
    return fetched;
  }

  std::size_t bring_all_home() {
    std::size_t fetched = 0;
    for (const auto& [end, span] : spans_) fetched += bring_home(span.bytes, chunk_state::open);
    return fetched;
  }

  /// The same, for what only one device has.
  std::size_t fetch_from(device_mirrors& side, interval bytes, chunk_state wanted) {
    open_blanks(bytes, side.bit);
    std::size_t fetched = 0;
    const auto is_there = [&](const chunk& one) { return one.state == chunk_state::away && one.copies == side.bit; };
    for_each_run(bytes, is_there, [&](interval run) {
      for (interval part{run.begin, run.begin}; part.end != run.end;) {
        part = {part.end, std::min({run.end, side.find(part.end)->segment.end, part.end + protector::longest_fill})};
        fetch(side, part, wanted);
      }
      fetched += run.size();
    });
    return fetched;
  }

  /// Serves a fault.
  std::size_t bring_home_around(std::uintptr_t address, chunk_state wanted) {
    const heap_span* span = known_span_at(address);
    chunk& touched = chunk_at(address);
    if (!span || touched.state <= wanted) return 0;
    if (touched.is_blank) {
      // The host is about to fill the block.
      open_blanks(span->bytes, touched.copies);
      return 0;
    }
    if (span->is_slab) slab_strikes::note_fault(touched, launches);
    // Small blocks that were made together are often used together.
    const interval block = span->is_slab ? span->segment : span->bytes;
    if (pages.has_too_many_edges()) return bring_home(span->segment, chunk_state::open);

    const std::size_t at = (address - block.begin) / chunk_size, reach = read_ahead(chunks_over(block), at, wanted);
    const interval window =
        whole_chunks({address - reach * chunk_size, address + reach * chunk_size + 1}).within(block);
    // The chunks around may all be at home, touched long ago. That is no scan.
    const auto is_missing = [&](const chunk& one) { return &one != &touched && one.state > wanted; };
    const std::span<chunk> around = chunks_over(window);
    if (std::any_of(around.begin(), around.end(), is_missing)) slab_strikes::note_scan(chunks_over(block), at, reach);
    const chunk_range next = next_in_scan(chunks_over(block), at, reach, wanted);
    scan_ = {interval::at(block.begin + next.first * chunk_size, next.count * chunk_size), wanted, launches};
    return bring_for_scan(window, wanted);
  }

  /// Fetches what the last fault's thread will need next, unless a launch has come between.
  std::size_t continue_scan() {
    const scan next = std::exchange(scan_, {});
    return next.launches == launches && !next.bytes.empty() ? bring_for_scan(next.bytes, next.wanted) : 0;
  }

  /// Frees a mirror of the device that no launch is about to use. Returns whether there was one. The device's lock must
  /// be held.
  bool make_room(device_mirrors& side) {
    if (side.free_the_dead()) return true;
    const mirror* oldest = side.least_recently_used();
    if (!oldest) return false;
    fetch_from(side, oldest->segment, chunk_state::read_only);
    for (chunk& one : chunks_over(oldest->segment)) one.copies &= ~side.bit;
    retire_mirrors(side, oldest->segment);
    return side.free_the_dead();
  }

  void retire_mirrors(device_mirrors& side, interval segment) {
    if (side.retire_all_over(segment)) ++layout_edition;
  }

  /// What is known about the pointers in a chunk. That lasts only while the host cannot write it.
  std::shared_ptr<const links> links_of(std::uintptr_t address) const {
    return chunk_at(address).has_links ? links_.at(address) : nullptr;
  }
  /// `found` may be null.
  void set_links(std::uintptr_t address, std::shared_ptr<const links> found) {
    chunk& one = chunk_at(address);
    assert(!found || one.state != chunk_state::open);
    if (found == links_of(address)) return;
    if (one.has_links) changed_links.add({interval::at(address, chunk_size), false});
    ++state_edition;
    one.has_links = found != nullptr;
    if (found)
      links_[address] = std::move(found);
    else
      links_.erase(address);
  }
  void forget_all_links() {
    while (!links_.empty()) set_links(links_.begin()->first, nullptr);
  }

  protector pages;
  std::uint32_t launches = 0;           ///< It wraps around.
  std::uint64_t uses = 0;               ///< For `mirror::last_use`.
  std::atomic<unsigned> suspensions{0}; ///< While there are any, nothing more is protected.

  // Each of these changes with anything that a cache may rest on.
  std::atomic<std::uint64_t> layout_edition{0}; ///< A span or a mirror has gone.
  std::uint64_t state_edition = 0;              ///< A device has lost a copy or the only one, or a chunk has new links.
  link_changes changed_links;

private:
  struct scan {
    interval bytes;
    chunk_state wanted = chunk_state::read_only;
    std::uint32_t launches = 0;
  };

  void open_blanks(interval bytes, std::uint32_t device_bit) {
    for_each_run(
        bytes, [&](const chunk& one) { return one.is_blank && one.copies == device_bit; },
        [&](interval run) {
          pages.protect(run, chunk_state::open);
          set_state(run, chunk_state::open);
        });
  }

  std::size_t bring_for_scan(interval bytes, chunk_state wanted) {
    for (chunk& one : chunks_over(bytes)) one.was_touched |= one.state > wanted;
    return bring_home(bytes, wanted);
  }

  static std::optional<heap_span> span_of_global(std::uintptr_t address, const record_snapshot& record) {
    const std::span<const known_memory> large = record.large.around(address);
    if (large.empty() || address == large.back().bytes.end) return {};
    const interval bytes = large.back().bytes;
    return heap_span{bytes, bytes, bytes, block_owner::program, false};
  }

  void fetch(device_mirrors& side, interval run, chunk_state wanted) {
    pages.fill(run, wanted, [&](std::byte* aside) {
      if (const std::optional<std::string> problem = error_from([&] { side.fetch(run, aside); })) give_up({*problem});
    });
    set_state(run, wanted);
  }

  /// For chunks that have just got that protection, with more access than before.
  void set_state(interval run, chunk_state state) {
    for (std::uintptr_t address = run.begin; chunk& one : chunks_over(run)) {
      if (state == chunk_state::open) {
        set_links(address, nullptr);
        one.copies = 0;
      }
      one.state = state;
      one.is_blank = false;
      address += chunk_size;
    }
    ++state_edition;
  }

  void settle_if_free() noexcept {
    while (has_retired_ && mutex_.try_lock()) {
      const runtime_scope own_allocations;
      std::vector<heap_span> freed;
      {
        const std::lock_guard lock(retired_mutex_);
        freed.swap(retired_);
        has_retired_ = false;
      }
      for (const heap_span& span : freed) forget(span);
      mutex_.unlock();
    }
  }

  /// Pending work uses only the mirror, and a later upload comes after it, so the host may use the span again at once.
  void forget(const heap_span& span) {
    for_each_run(
        span.bytes, [](const chunk& one) { return one.protection != chunk_state::open; },
        [&](interval run) { pages.protect(run, chunk_state::open); });
    set_state(span.bytes, chunk_state::open);
    for (chunk& one : chunks_over(span.bytes)) {
      if (one.is_kept.exchange(false)) --one.loans;
      one.role = chunk_role::unknown;
      one.was_touched = false;
      one.strikes = 0;
    }
    if (span.bytes == span.segment)
      for (const std::unique_ptr<device_mirrors>& side : devices_) retire_mirrors(*side, span.segment);
    spans_.erase(span.bytes.end);
    ++layout_edition;
    changed_links.add({span.bytes, true});
    managed_heap::instance().reuse(span);
  }

  std::mutex mutex_;
  std::map<std::uintptr_t, heap_span> spans_; ///< Those that have a role, by their ends.
  std::vector<std::unique_ptr<device_mirrors>> devices_;
  std::unordered_map<std::uintptr_t, std::shared_ptr<const links>> links_;
  scan scan_;

  std::mutex retired_mutex_;
  std::vector<heap_span> retired_;
  std::atomic<bool> has_retired_{false};
};

} // namespace ferry::detail
