// All that one launch's stored pointers may lead to. A device cannot fault, so it must have that before it starts.
//
// What lies in the heap changes only when the host writes it, and is remembered for each form. The stack, small globals
// and foreign memory are scanned at each launch.
#pragma once

#include <ferry/runtime/managed/heap_reach.hpp>

namespace ferry::detail {

struct launch_reach {
  std::shared_ptr<const heap_reach> heap;
  /// All that a pointer which the kernel stores may lead to; null if it stores none.
  std::shared_ptr<const links> everything;
};

/// What earlier launches have found. The lock of `residency` guards it.
struct reach_cache {
  std::shared_ptr<const record_snapshot> record; ///< All links were found with this.
  std::map<const form*, launch_reach> by_form;
};

class reach_search {
public:
  /// `protects` is as for `link_follower`. `stack` has the launching thread's frames.
  reach_search(residency& state, reach_cache& cache, const link_scanner& scanner, bool protects, interval stack,
               const form& code, resolved_captures& out)
      : state_(state), cache_(cache), scanner_(scanner), record_(*scanner.record), protects_(protects), stack_(stack),
        code_(code), out_(out), typed_(list_areas(out)) {}

  void run(const reach_seeds& seeds) {
    for (const interval bytes : seeds.holders) add_holder(bytes);
    for (const std::uintptr_t pointer : seeds.pointers) {
      scanner_.add_word(pointer, found_);
      // Unlike a stray word, this is known to be a pointer, and may be to more than the object that it is in.
      if (stack_.holds(pointer)) reach_stack();
    }
    do {
      follow_outside();
    } while (follow_heap());

    for (const interval run : heap_->runs) add_area({run});
    out_.reach = std::make_shared<launch_reach>(launch_reach{heap_, stores_pointers() ? everything() : nullptr});
  }

private:
  static known_list list_areas(const resolved_captures& captures) {
    std::vector<known_memory> all;
    all.reserve(captures.list.size() + captures.reached.size());
    for (const resolved_capture& one : captures.list) all.push_back({one.memory.bytes});
    for (const area& one : captures.reached) all.push_back({one.bytes});
    return known_list(std::move(all));
  }

  void add_holder(interval bytes) {
    const bool is_protectable = managed_heap::holds(bytes.begin) || !record_.large.around(bytes.begin + 1).empty();
    if (is_protectable)
      scanner_.add_word(bytes.begin, found_);
    else
      scanner_.scan(bytes, found_);
  }

  void add_area(const known_memory& memory) {
    out_.reached.push_back({memory.bytes, nullptr, code_.indirect_writes && !memory.is_constant, true});
  }

  void reach_stack() {
    if (!std::exchange(has_stack_, true)) add_area({stack_});
  }

  void follow_outside() {
    const auto take_last = [](std::vector<std::uintptr_t>& list) {
      const std::uintptr_t last = list.back();
      list.pop_back();
      return last;
    };
    while (has_more_outside()) {
      if (!found_.slabs.empty())
        follow_slab(library_slab_at(take_last(found_.slabs)));
      else if (const std::uintptr_t address = take_last(found_.outside); managed_heap::holds(address))
        follow_block(address);
      else if (outside_.insert(address).second)
        follow(address);
    }
  }

  bool has_more_outside() const { return !found_.outside.empty() || !found_.slabs.empty(); }

  void take(const known_memory& memory) {
    add_area(memory);
    scanner_.scan(memory.bytes, found_);
  }

  void follow_slab(interval slab) {
    if (!slab.empty() && slabs_.insert(slab.begin).second) take({slab});
  }

  void follow_block(std::uintptr_t address) {
    const interval slab = library_slab_at(address), block = managed_heap::instance().block_at(address);
    if (slab.empty() || block.empty() || slabs_.contains(slab.begin) || outside_.contains(block.begin)) return;
    if (++library_blocks_ > many_library_blocks) return follow_slab(slab);
    outside_.insert(block.begin);
    take({block});
  }

  void follow(std::uintptr_t address) {
    if (stack_.holds(address) && typed_.around(address).empty() && !std::exchange(has_scanned_stack_, true)) {
      reach_stack();
      scanner_.scan(stack_, found_);
    }
    for (const known_list* list : {&record_.globals, &record_.foreign})
      for (const known_memory& one : list->around(address))
        if (one.bytes.begin == address) take(one);
    allocation* buffer = address_book::instance().find(address);
    if (buffer && &buffer->device == &scanner_.device)
      out_.reached.push_back({buffer->addresses, buffer, code_.indirect_writes, true});
  }

  /// Returns whether there may be more to follow.
  bool follow_heap() {
    sort_and_merge(found_.chunks);
    // A chunk that an earlier launch found unused may have a block by now.
    const auto is_done = [&](std::uintptr_t root) { return heap_->has(root) || unused_roots_.contains(root); };
    if (heap_ && std::all_of(found_.chunks.begin(), found_.chunks.end(), is_done)) return false;

    std::unique_lock lock(state_);
    if (std::exchange(cache_.record, scanner_.record) != scanner_.record) {
      state_.forget_all_links();
      cache_.by_form.clear();
    }
    std::shared_ptr<const heap_reach>& known = cache_.by_form[&code_].heap;
    const bool serves = known && known->serves(state_, found_.chunks);
    if (!serves) known = std::make_shared<heap_reach>(search_heap(known.get()));
    heap_ = known;
    lock.unlock();
    for (const std::uintptr_t root : found_.chunks)
      if (!heap_->has(root)) unused_roots_.insert(root);

    found_.outside = heap_->beyond.outside;
    found_.slabs = heap_->beyond.slabs;
    if (!serves) return has_more_outside();
    for (const std::uintptr_t address : heap_->unsettled)
      for_each_readable(interval::at(address, chunk_size), [&](interval bytes) { scanner_.scan(bytes, found_); });
    return has_more_outside() || !heap_->unsettled.empty();
  }

  heap_reach search_heap(const heap_reach* earlier) {
    const auto follower = [&] { return link_follower(state_, scanner_, protects_); };
    std::optional<heap_reach> onward = earlier ? follower().onward_from(*earlier, found_.chunks) : std::nullopt;
    return onward ? *std::move(onward) : follower().from(found_.chunks);
  }

  bool stores_pointers() const {
    const auto is_given_pointers = [](const capture& plan) { return plan.may_write_pointers; };
    return code_.indirect_pointer_writes ||
           std::any_of(code_.captures.begin(), code_.captures.end(), is_given_pointers);
  }

  /// Equal results are one object, so that kernels which take turns do not keep changing the links of what they write.
  std::shared_ptr<const links> everything() {
    links all{heap_->spans, {outside_.begin(), outside_.end()}, {slabs_.begin(), slabs_.end()}};
    for (const known_memory& one : typed_.all()) scanner_.add_word(one.bytes.begin, all);
    all.tidy();
    const std::lock_guard lock(state_);
    std::shared_ptr<const links>& own = cache_.by_form[&code_].everything;
    for (const auto& [code, known] : cache_.by_form)
      if (known.everything && *known.everything == all) return own = known.everything;
    return own = std::make_shared<links>(std::move(all));
  }

  residency& state_;
  reach_cache& cache_;
  const link_scanner& scanner_;
  const record_snapshot& record_;
  const bool protects_;
  const interval stack_;
  const form& code_;
  resolved_captures& out_;
  const known_list typed_; ///< What the kernel has by its types.

  links found_; ///< Its chunks only grow; its other addresses are those still to be followed.
  std::set<std::uintptr_t> outside_, slabs_; ///< Those that have been followed.
  std::set<std::uintptr_t> unused_roots_;    ///< Chunks in which this launch has found no block.
  std::size_t library_blocks_ = 0;
  std::shared_ptr<const heap_reach> heap_;
  bool has_stack_ = false, has_scanned_stack_ = false;
};

} // namespace ferry::detail
