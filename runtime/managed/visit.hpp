// One launch's or copy's use of managed memory.
#pragma once

#include <ferry/runtime/managed/reach.hpp>
#include <ferry/runtime/managed/travellers.hpp>
#include <ferry/runtime/protection/loans.hpp>

#include <functional>
#include <list>

namespace ferry::detail {

inline loan_kind loan_for(bool is_written) { return is_written ? loan_kind::write : loan_kind::read; }

/// The memory stays at home, and the launch treats it as any other of the host's.
class visit_at_home final : public managed_visit {
public:
  explicit visit_at_home(const std::vector<area*>& areas) {
    for (const area* one : areas) loans_.emplace_back(one->bytes, loan_for(one->written));
  }

  void begin(const work&, std::string_view) override {}
  void end() override {}
  bool uses_mirrors() const override { return false; }
  bool has_results() const override { return false; }
  void finish_receiving(std::size_t) override {}
  void link_to(interval) override {}
  std::optional<remembered_uses> remember() const override { return {}; }

private:
  std::list<loan> loans_;
};

/// Whether a command can use the bytes as they are. The lock of `residency` must be held.
inline bool is_ready(const mirrored_use& use, std::uint32_t device_bit) {
  const std::span<const chunk> chunks = chunks_over(use.bytes);
  return std::all_of(chunks.begin(), chunks.end(), [&](const chunk& one) {
    if (!use.written) return (one.copies & device_bit) != 0;
    return one.copies == device_bit && one.state == chunk_state::away && !one.is_blank &&
           !(use.writes_pointers && one.has_links);
  });
}

inline void order_uses(residency& state, const work& doing, const std::vector<mirrored_use>& uses) {
  ++state.launches;
  for (const mirrored_use& one : uses) {
    one.place->last_use = ++state.uses;
    use(doing, one.place->memory->users, one.place->on_device(one.bytes), one.written);
  }
}

/// The launch uses the mirrors.
class visit_to_device final : public managed_visit {
public:
  /// Each mirror has counted the visit. `prepare` is called, without the lock, if anything is to be protected.
  visit_to_device(residency& state, device_mirrors& side, device_heap& heap, std::vector<mirrored_use> uses,
                  std::shared_ptr<const launch_reach> reach, void (*prepare)())
      : state_(state), side_(side), heap_(heap), uses_(std::move(uses)), reach_(std::move(reach)), prepare_(prepare),
        lock_(state, std::defer_lock) {}

  ~visit_to_device() override {
    let_go();
    for (const mirrored_use& one : uses_) --one.place->visits;
  }

  void begin(const work& doing, std::string_view place) override {
    doing_ = &doing;
    place_ = place;
    lock_.lock();
    const auto is_as_needed = [&](const mirrored_use& one) { return is_ready(one, side_.bit); };
    if (!std::all_of(uses_.begin(), uses_.end(), is_as_needed)) {
      lock_.unlock();
      prepare_();
      lock_.lock();
      make_current();
    }
    order_uses(state_, doing, uses_);
    layout_edition_ = state_.layout_edition;
    state_edition_ = state_.state_edition;
  }

  void end() override {
    if (has_changed_states_) doing_->queue.commands->flush();
    note_move("to host", travellers_.start_receiving(*doing_));
    let_go();
  }

  bool uses_mirrors() const override { return true; }
  bool has_results() const override { return travellers_.has_results(); }
  void finish_receiving(std::size_t write_unit) override { travellers_.finish_receiving(write_unit); }

  void link_to(interval block) override {
    const std::lock_guard lock(state_);
    std::map<std::shared_ptr<const links>, std::shared_ptr<links>> extended;
    const auto extend = [&](interval run) {
      for (std::uintptr_t address = run.begin; address != run.end; address += chunk_size) {
        const std::shared_ptr<const links> before = state_.links_of(address);
        std::shared_ptr<links>& after = extended[before];
        if (!after) {
          after = std::make_shared<links>(*before);
          after->chunks.push_back(block.begin);
          after->tidy();
        }
        state_.set_links(address, after);
      }
    };
    for (const mirrored_use& one : uses_)
      if (one.writes_pointers) for_each_run(one.bytes, [](const chunk& next) { return next.has_links; }, extend);
  }

  std::optional<remembered_uses> remember() const override {
    if (!travellers_.is_empty()) return {};
    return remembered_uses{uses_, layout_edition_, state_edition_};
  }

private:
  /// The chunks that travel with this launch are marked meanwhile, so that all its uses of one agree.
  struct travel_marks {
    ~travel_marks() {
      for (const interval run : runs)
        for (chunk& one : chunks_over(run)) one.is_travelling = false;
    }
    std::vector<interval> runs;
  };

  /// The chunks are closed only now, while the kernel runs.
  void let_go() noexcept {
    if (!lock_) return;
    if (has_changed_states_)
      for (const mirrored_use& one : uses_) state_.close_what_is_away(one.bytes);
    lock_.unlock();
  }

  void make_current() {
    has_changed_states_ = true;
    travel_marks marks;
    for (const mirrored_use& one : uses_)
      if (!one.place->is_dead) copy_in(one, marks);
    for (const mirrored_use& one : uses_)
      if (!one.place->is_dead && one.written) take_over(one, marks);
    for (const mirrored_use& one : uses_) {
      const auto add = [&](interval run) { travellers_.add({run.within(one.bytes), one.place, one.written, false}); };
      if (!one.place->is_dead) for_each_run(one.bytes, [](const chunk& next) { return next.is_travelling; }, add);
    }
    hand_blocks_to_queue();
    note_move("to device", uploaded_ + travellers_.send(*doing_));
  }

  static void mark(interval run, travel_marks& marks) {
    marks.runs.push_back(run);
    for (chunk& one : chunks_over(run)) one.is_travelling = true;
  }

  /// A chunk with no role has been freed since the launch was planned. Only a stray word had led to it.
  void copy_in(const mirrored_use& use, travel_marks& marks) {
    const auto lacks_copy = [&](const chunk& one) {
      return (one.copies & side_.bit) == 0 && one.role != chunk_role::unknown && !one.is_travelling;
    };
    for_each_run(use.bytes, lacks_copy, [&](interval run) {
      state_.bring_home(run, chunk_state::read_only);
      state_.make_read_only(run);
      const auto is_open = [](const chunk& one) { return one.state == chunk_state::open; };
      for_each_run(run, is_open, [&](interval open) { mark(open, marks); });
      for_each_run(run, std::not_fn(is_open), [&](interval steady) { upload(*use.place, steady); });
    });
  }

  void upload(mirror& place, interval run) {
    allocation& memory = *place.memory;
    if (is_worth_staging(side_.device.info, run.size())) {
      transfer_staged(*doing_, heap_, direction::to_device, memory, place.on_device(run), {as_pointer(run.begin)});
    } else {
      // The host may write the chunks as soon as the launch returns, and no driver may meet a protected page.
      const host_block& copy = blocks_.emplace_back(doing_->queue.borrow_host_block(run.size()));
      std::memcpy(bytes_of(copy), as_pointer(run.begin), run.size());
      transfer(*doing_, direction::to_device, memory, place.on_device(run), bytes_of(copy));
      bytes_in_blocks_ += run.size();
      if (bytes_in_blocks_ >= most_in_blocks) await_blocks();
    }
    for (chunk& one : chunks_over(run)) one.copies |= side_.bit;
    uploaded_ += run.size();
  }

  void await_blocks() {
    doing_->queue.commands->finish();
    blocks_.clear();
    bytes_in_blocks_ = 0;
  }

  void hand_blocks_to_queue() {
    if (!blocks_.empty()) keep_until_done(doing_->queue, std::make_shared<std::vector<host_block>>(std::move(blocks_)));
  }

  /// Makes this device the only one with the chunks.
  void take_over(const mirrored_use& use, travel_marks& marks) {
    const auto must_stay = [&](chunk& one) {
      one.is_blank = false;
      if (one.state != chunk_state::read_only) return false;
      if (!state_.tighten(one, chunk_state::away)) return true;
      if (std::exchange(one.copies, side_.bit) != side_.bit) ++state_.state_edition;
      return false;
    };
    for_each_run(use.bytes, must_stay, [&](interval run) {
      state_.bring_home(run, chunk_state::open);
      mark(run, marks);
    });
    if (use.writes_pointers)
      for_each_run(use.bytes, [](const chunk& one) { return one.has_links; }, [&](interval run) { relink(run); });
  }

  /// The pointers in a chunk that the kernel can reach lead only to what it can reach, before and after. Any other
  /// chunk must be scanned again.
  void relink(interval run) {
    for (std::uintptr_t address = run.begin; address != run.end; address += chunk_size)
      state_.set_links(address, reach_ && reach_->heap->has(address) ? reach_->everything : nullptr);
  }

  void note_move(const char* way, std::size_t size) const {
    if (trace_file* trace = side_.device.trace; trace && size != 0)
      trace->note(way, "managed", json::object({{"bytes", size}, {"for", place_}}));
  }

  static constexpr std::size_t most_in_blocks = std::size_t{32} << 20;

  residency& state_;
  device_mirrors& side_;
  device_heap& heap_;
  const std::vector<mirrored_use> uses_;
  const std::shared_ptr<const launch_reach> reach_;
  void (*const prepare_)();

  std::unique_lock<residency> lock_;
  const work* doing_ = nullptr;
  std::string_view place_;
  std::uint64_t layout_edition_ = 0, state_edition_ = 0;
  bool has_changed_states_ = false;
  std::vector<host_block> blocks_; ///< What uploads read.
  std::size_t bytes_in_blocks_ = 0, uploaded_ = 0;
  travellers travellers_;
};

} // namespace ferry::detail
