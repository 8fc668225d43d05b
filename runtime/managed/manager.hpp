// Managed memory as the rest of the runtime sees it. docs/architecture.md has the plan of this folder.
#pragma once

#include <ferry/runtime/intercept/intercept.hpp>
#include <ferry/runtime/managed/mirroring.hpp>
#include <ferry/runtime/managed/service.hpp>
#include <ferry/runtime/managed/spare_blocks.hpp>
#include <ferry/runtime/managed/visit.hpp>

namespace ferry::detail {

/// It is never destroyed.
class memory_manager final : public managed_memory {
public:
  /// Starts it, if need be.
  FERRY_DETAIL_SHARED static memory_manager& instance() {
    static memory_manager* const only = start();
    return *only;
  }

  address_record& record() { return record_; }

  /// For the package ferry-managed, as each of its files is loaded.
  void expect_whole_heap(bool is_managed) { heap_kind_ = is_managed ? heap_kind::whole : heap_kind::lost; }

  void check_settings() override {
    if (!is_resident_) refuse_setting("FERRY_RESIDENT", "'on' or 'off'");
    if (heap_kind_ == heap_kind::lost) say_that_heap_is_lost();
  }

  bool has_whole_heap() const override { return heap_kind_ == heap_kind::whole; }
  bool is_in_heap(std::uintptr_t address) const override { return managed_heap::holds(address); }
  interval block_at(std::uintptr_t address) const override {
    return managed_heap::holds(address) ? managed_heap::instance().block_at(address) : interval{};
  }

  known_memory memory_around(const capture_inputs& in, std::uintptr_t address) override {
    const std::shared_ptr<const record_snapshot> known = record_.snapshot();
    known_memory found;
    for (const known_memory& one : known->foreign.around(address)) found.bytes.include(one.bytes);
    if (!found.bytes.empty() || !has_whole_heap()) return found;
    if (const interval stack = frames_above(in.stack_floor); stack.holds(address)) return {stack, false, true};
    return globals_around(*known, address);
  }

  void add_reach(const capture_inputs& in, const reach_seeds& seeds, resolved_captures& out) override {
    const interval stack = has_whole_heap() ? frames_above(in.stack_floor) : interval{};
    if (in.device.info.host_memory == host_access::direct) return reach_everything(in.code, stack, out);
    if (!stack.empty()) record_.add_own_stack();
    const bool protects = keeps_copies(in.device) && begin_protection(in.device);
    if (protects) guard_process();
    const link_scanner scanner(record_.snapshot(), in.device);
    reach_search(*state_, *cache_, scanner, protects, stack, in.code, out).run(seeds);
  }

  std::unique_ptr<managed_visit> visit(queue_state& q, device_heap& heap, const form* code,
                                       resolved_captures& captures) override {
    if (!some_device_has_own_memory || !may_protect()) return nullptr;
    const std::shared_ptr<const record_snapshot> known = record_.snapshot();
    const std::vector<area*> areas = protectable_areas(captures, *known);
    if (areas.empty()) return nullptr;
    keep_own_stack_at_home();
    if (keeps_copies(q.device) && begin_protection(q.device))
      if (auto on_device = visit_mirrors(q, heap, code, captures, areas, *known)) return on_device;
    return std::make_unique<visit_at_home>(areas);
  }

  bool still_has(const remembered_uses& past) const override { return past.layout_edition == state_->layout_edition; }

  bool begin_replay(const work& launch, remembered_uses& past) override {
    std::unique_lock lock(*state_);
    if (!still_has(past)) return false;
    if (past.state_edition != state_->state_edition) {
      const std::uint32_t bit = state_->mirrors_of(launch.queue.device)->bit;
      for (const mirrored_use& one : past.uses)
        if (!is_ready(one, bit)) return false;
      past.state_edition = state_->state_edition;
    }
    order_uses(*state_, launch, past.uses);
    lock.release();
    return true;
  }
  void end_replay() noexcept override { state_->unlock(); }

  bool can_stay(const device_core& device, interval bytes) const override {
    return keeps_copies(device) && managed_heap::holds(bytes.begin) && library_slab_at(bytes.begin).empty();
  }

  bool is_on(const device_core& device, interval bytes, bool is_target) override {
    if (!protection_has_begun || !may_be_protected(bytes.begin)) return false;
    const std::lock_guard lock(*state_);
    const device_mirrors* side = state_->mirrors_of(device);
    const std::span<const chunk> chunks = chunks_over(bytes);
    const auto is_there = [&](const chunk& one) {
      return (one.copies & side->bit) != 0 && (is_target || one.state == chunk_state::away);
    };
    return side && 2 * static_cast<std::size_t>(std::count_if(chunks.begin(), chunks.end(), is_there)) > chunks.size();
  }

  std::shared_ptr<void> lend_to_driver(interval bytes, bool is_written) override {
    return chunks_over(bytes).empty() ? nullptr : std::make_shared<loan>(bytes, loan_for(is_written));
  }

  void add_foreign(interval bytes) override { record_.add_foreign(bytes); }
  void remove_foreign(interval bytes) override { record_.remove_foreign(bytes); }

  void shut_down() override {
    ++state_->suspensions;
    bring_all_home();
  }

private:
  enum class heap_kind : std::uint8_t {
    own_blocks, ///< Only what `managed_allocator` gives is managed.
    whole,
    lost, ///< The program asked for the whole heap, but has another `malloc`.
  };

  memory_manager() = default;

  [[gnu::cold]] static memory_manager* start() {
    const runtime_scope own_allocations;
    managed_heap& heap = managed_heap::instance();
    if (!heap.start()) raise("there is no room among the process's addresses for managed memory");
    auto* made = new memory_manager;
    heap_chunks.cover(heap.addresses());
    global_chunks.cover(variables_of_main_program());
    active_managed_memory = made;
    heap.on_retire = [](const heap_span& span) {
      const runtime_scope retiring;
      static_cast<memory_manager*>(managed())->state_->retire(span);
    };
    // These come after the heap's own, so the first runs before the heap is locked.
    pthread_atfork([] { instance().before_fork(); }, [] { instance().after_fork(); },
                   [] { instance().after_fork_in_child(); });
    if (made->may_protect()) intercept_calls();
    return made;
  }

  /// Empty for a wrong value. That is refused at a launch, as this may run before `main`.
  static std::optional<bool> resident_setting() {
    const std::string_view text = setting("FERRY_RESIDENT");
    if (text == "off" || text == "0") return false;
    return text.empty() || text == "on" || text == "1" ? std::optional(true) : std::nullopt;
  }

  bool may_protect() const { return is_resident_ == true; }

  /// A checker needs each range in memory of its own, and the service thread would be a second one in the driver.
  bool keeps_copies(const device_core& device) const {
    const device_info& info = device.info;
    return may_protect() && info.host_memory == host_access::copy && !info.exact_memory && !info.traits.runs_on_wait;
  }

  /// Returns whether memory can be protected.
  bool begin_protection(const device_core& device) {
    if (protection_has_begun) return true;
    const std::lock_guard lock(*state_);
    if (std::exchange(has_tried_to_protect_, true)) return protection_has_begun;
    if (device.trace) {
      // The first call loads the unwinder, which a signal handler must not do.
      void* frame = nullptr;
      faults_name_callers = backtrace(&frame, 1) != 0;
    }
    protection_has_begun = state_->pages.prepare() && service_.start(*state_, device.trace);
    static constexpr managed_heap::block_keeper keeper{[](interval block) { return instance().keep_spare(block); },
                                                       [](std::size_t size) { return instance().spares_->take(size); }};
    if (protection_has_begun)
      managed_heap::instance().keeper = &keeper;
    else
      report("managed memory cannot stay on a device, and is copied at each launch: that needs Linux 5.7 and a thread");
    return protection_has_begun;
  }

  bool keep_spare(interval block) {
    // Most blocks have never been on a device.
    if (chunk_at(block.begin).copies == 0 || block.size() > spare_blocks::most_bytes) return false;
    const errno_keeper keeper;
    const runtime_scope own_allocations;
    if (spares_->has(block.begin)) abort_for_bad_block(block.begin);
    if (!state_->make_blank(block)) return false;
    for (const interval old : spares_->add(block)) managed_heap::instance().free_kept(old.begin);
    return true;
  }

  /// Libraries may have been loaded, and may have taken the signal.
  static void guard_process() {
    intercept_calls();
    claim_faults();
  }

  /// A thread cannot take a fault on its own stack, which a coroutine may have in the heap.
  static void keep_own_stack_at_home() {
    const std::uintptr_t frame = address_of(__builtin_frame_address(0));
    if (managed_heap::holds(frame)) keep_at_home(managed_heap::instance().block_at(frame));
  }

  static std::vector<area*> protectable_areas(resolved_captures& captures, const record_snapshot& known) {
    std::vector<area*> found;
    const auto consider = [&](area& one) {
      if (one.buffer || one.bytes.empty() || !library_slab_at(one.bytes.begin).empty()) return;
      const auto overlaps = [&](const known_memory& large) { return large.bytes.overlaps(one.bytes); };
      const std::vector<known_memory>& large = known.large.all();
      if (managed_heap::holds(one.bytes.begin) || std::any_of(large.begin(), large.end(), overlaps))
        found.push_back(&one);
    };
    for (resolved_capture& one : captures.list) consider(one.memory);
    for (area& one : captures.reached) consider(one);
    return found;
  }

  device_mirrors* mirrors_for(device_core& device, device_heap& heap) {
    const std::lock_guard lock(*state_);
    if (device_mirrors* known = state_->mirrors_of(device)) return known;
    heap.pool.make_room = [](device_core& full) {
      residency& state = *instance().state_;
      const std::lock_guard making_room(state);
      device_mirrors* side = state.mirrors_of(full);
      return side && state.make_room(*side);
    };
    return state_->add_device(device);
  }

  /// Null if the launch must copy instead.
  std::unique_ptr<managed_visit> visit_mirrors(queue_state& q, device_heap& heap, const form* code,
                                               resolved_captures& captures, const std::vector<area*>& areas,
                                               const record_snapshot& known) {
    device_mirrors* side = mirrors_for(q.device, heap);
    if (!side) return nullptr;
    mirror_finder finder(*state_, *side, known, q, heap);
    for (const area* one : areas) {
      const capture* plan = code ? captures.plan_of(*code, *one) : nullptr;
      const bool writes_pointers = !code || code->indirect_pointer_writes || (plan && plan->may_write_pointers);
      // The table of stored pointers has an entry for each chunk.
      if (!finder.add(*one, !code || plan, writes_pointers, captures.follows_pointers)) return nullptr;
    }
    if (captures.follows_pointers && !has_slots_for(q.device.info, captures, finder.count_mirrors())) return nullptr;

    std::vector<mirrored_use> uses = finder.take();
    for (std::size_t i = 0; i < areas.size(); ++i) areas[i]->place = uses[i].place;
    return std::make_unique<visit_to_device>(*state_, *side, heap, std::move(uses), captures.reach, guard_process);
  }

  /// One slot is for all that is copied.
  static bool has_slots_for(const device_info& device, const resolved_captures& captures, std::size_t mirrors) {
    if (device.features.shared_virtual_memory) return true;
    std::vector<std::uintptr_t> buffers;
    captures.for_each_area([&](const area& one) {
      if (one.buffer) buffers.push_back(address_of(one.buffer));
    });
    sort_and_merge(buffers);
    return mirrors + buffers.size() < address_slots;
  }

  /// A device that uses the host's memory by its address needs no search.
  void reach_everything(const form& code, interval stack, resolved_captures& out) {
    const auto add = [&](const known_memory& one) {
      if (!one.bytes.empty())
        out.reached.push_back({one.bytes, nullptr, code.indirect_writes && !one.is_constant, true});
    };
    const std::shared_ptr<const record_snapshot> known = record_.snapshot();
    add({managed_heap::instance().in_use()});
    add({stack});
    for (const known_list* list : {&known->modules, &known->foreign})
      for (const known_memory& one : list->all()) add(one);
  }

  [[gnu::cold]] void say_that_heap_is_lost() {
    if (has_said_that_heap_is_lost_.exchange(true)) return;
    report(
        "this code was built with ferry-managed, but the process has another malloc, as in a library that dlopen has "
        "loaded, or under a sanitizer, Valgrind or another allocator. Only ferry::vector and managed_allocator are "
        "managed; use ferry::manage for other memory that raw pointers lead to");
  }

  // A child of `fork` has no driver to fetch from, so it gets all memory open.
  void before_fork() {
    shut_down();
    record_.mutex.lock();
  }
  void after_fork() {
    record_.mutex.unlock();
    --state_->suspensions;
  }
  void after_fork_in_child() {
    record_.mutex.unlock();
    const runtime_scope own_allocations;
    protection_has_begun = false;
    // A thread that is gone may have been changing the old ones.
    state_ = new residency;
    cache_ = new reach_cache;
    spares_ = new spare_blocks;
  }

  const std::optional<bool> is_resident_ = resident_setting();
  std::atomic<heap_kind> heap_kind_{heap_kind::own_blocks};
  std::atomic<bool> has_said_that_heap_is_lost_{false};
  address_record record_;
  residency* state_ = new residency;
  reach_cache* cache_ = new reach_cache;
  spare_blocks* spares_ = new spare_blocks;
  home_service service_;
  bool has_tried_to_protect_ = false; ///< The lock of `residency` guards it.
};

} // namespace ferry::detail
