// The second half of resolving: finds memory for raw pointers, and all that stored pointers may lead to.
#pragma once

#include <ferry/runtime/capture/catalogue.hpp>
#include <ferry/runtime/capture/managed_memory.hpp>
#include <ferry/runtime/memory/address_book.hpp>
#include <ferry/runtime/support/open_call.hpp>

#include <tuple>

namespace ferry::detail {

/// Whether all that the kernel does through the pointer is sure to stay in `home`. An address at the end of one
/// thing may be the start of another, so it proves nothing.
inline bool stays_inside(const capture& plan, std::uintptr_t address, const target& home) {
  if (plan.stride == 0) return home.bytes.covers(fixed_reach(plan, address));
  // A loose object is known not to keep to its own type.
  if (plan.is_loose && home.kind == target_kind::array) return false;
  return home.is_closed(plan.stride) && address < home.bytes.end;
}

/// What the kernel may use through a pointer into `whole`, which nothing lies beyond.
inline interval needed_part(interval whole, const capture& plan, std::uintptr_t address) {
  const bool has_fixed_reach = plan.stride == 0 && !plan.deep && whole.covers(fixed_reach(plan, address));
  return has_fixed_reach ? fixed_reach(plan, address) : whole;
}

/// The best of `targets` for a pointer to lead into; null if none holds it.
inline const target* home_among(const std::vector<target>& targets, const capture& plan, std::uintptr_t address) {
  const auto merit = [&](const target& one) {
    return std::tuple(stays_inside(plan, address, one), address < one.bytes.end, one.bytes.size());
  };
  const target* best = nullptr;
  for (const target& one : targets) {
    // An index that steps over the whole of an object does not stay in it.
    const bool could_serve = one.is_range() || one.bytes.size() > plan.stride;
    if (one.bytes.holds(address) && could_serve && (!best || merit(one) > merit(*best))) best = &one;
  }
  return best;
}

class pointer_resolver {
public:
  pointer_resolver(const capture_inputs& in, resolved_captures& out)
      : in_(in), out_(out), walk_(in.kernel, in.symbols) {}

  /// `homeless` are the indices of captures that point to host memory of no known extent.
  void run(const std::vector<std::size_t>& homeless) {
    for (std::size_t i = 0; i < out_.list.size(); ++i) start_from(in_.code.captures[i], out_.list[i]);
    for (const std::size_t index : homeless) find_home(in_.code.captures[index], out_.list[index]);
    if (this_call && out_.follows_pointers)
      this_call->for_each_word([&](std::uintptr_t word) { stored_pointers_.push_back(word); });
    // What one leads to may hold more.
    while (!stored_pointers_.empty()) {
      const std::uintptr_t address = stored_pointers_.back();
      stored_pointers_.pop_back();
      if (managed_) seeds_.pointers.push_back(address);
      if (!managed_ || !managed_->is_in_heap(address))
        everything().take_around(address, [&](const target& one) { reach(one); });
    }
    if (!out_.follows_pointers) return;
    if (managed_ && !in_.code.trusts_addresses) reach_managed_memory();
    if (has_shared_addresses() || in_.kernel.is_cuda) reach_all_buffers();
  }

private:
  bool has_shared_addresses() const { return in_.device.info.features.shared_virtual_memory; }

  void start_from(const capture& plan, const resolved_capture& own) {
    if (own.memory.buffer || own.memory.bytes.empty()) return;
    const target_kind elements = plan.owns_elements ? target_kind::owned : target_kind::view;
    const target found = plan.kind == capture_kind::range
                             ? target{own.memory.bytes, elements, plan.layout}
                             : target{{own.address, own.memory.bytes.end}, target_kind::object, plan.layout};
    if (found.is_range()) promoted_ranges_.push_back(found);
    if (!plan.deep) return;
    // No type says what a raw pointer's block holds.
    if (managed_ && managed_->is_in_heap(own.address) && plan.layout == none) seeds_.pointers.push_back(own.address);
    reach(found);
  }

  /// Returns whether the record has the pointer's memory.
  bool find_known_home(const capture& plan, resolved_capture& own) {
    const known_memory known = managed_->memory_around(in_, own.address);
    if (known.bytes.empty()) return false;
    own.memory.bytes = needed_part(known.bytes, plan, own.address);
    own.memory.written &= !known.is_constant;
    is_settled(in_, own.memory.bytes, out_);
    if (plan.deep) seeds_.holders.push_back(known.bytes);
    return true;
  }

  void find_home(const capture& plan, resolved_capture& own) {
    const target* home = home_among(promoted_ranges_, plan, own.address);
    if (!home || !stays_inside(plan, own.address, *home)) home = home_among(everything().targets(), plan, own.address);
    if (managed_ && (!home || !stays_inside(plan, own.address, *home)) && find_known_home(plan, own)) return;
    if (!home) {
      // As in CUDA, the kernel may never follow it, or add an offset that leads back into a buffer.
      if (in_.kernel.is_cuda && has_shared_addresses())
        out_.follows_pointers = out_.has_open_extent = true;
      else if (plan.accessed && out_.refusal.empty())
        refuse(plan);
      return;
    }
    own.memory.bytes = home->bytes;
    own.memory.is_range = home->is_range();
    // The kernel checks its other accesses itself.
    if (plan.accessed && !stays_inside(plan, own.address, *home)) {
      const bool is_harmless = in_.device.info.host_memory == host_access::direct && !plan.may_write_pointers;
      (is_harmless ? out_.has_open_extent : out_.has_doubtful_extent) = true;
    }
    is_settled(in_, home->bytes, out_);
    if (plan.deep) reach(*home);
  }

  [[gnu::cold]] void refuse(const capture& plan) {
    const char* const cure =
        in_.kernel.is_cuda ? "; pass memory from cudaMalloc, cudaMallocManaged or cudaMallocHost"
        : has_whole_heap_
            ? ": it is not in a block of the heap, a global or this thread's stack; call ferry::manage for it, or "
              "capture a std::span"
            : "; build with the package ferry-managed, or capture a std::span or the container itself, or "
              "use a ferry::vector, a ferry::buffer or ferry::manage";
    out_.refusal = join({in_.the_kernel(), " follows the pointer '", plan.name,
                         "', which leads to host memory of unknown extent", cure});
  }

  /// With the whole heap managed, what lies in it is found by a scan that is remembered, and not by its types.
  bool is_left_to_scan(const target& one) const { return has_whole_heap_ && managed_->is_in_heap(one.bytes.begin); }

  void reach_managed_memory() {
    // The scan may read any host bytes.
    if (!in_.device.incoming.empty()) out_.unsettled = in_.device.incoming.front().bytes;
    if (out_.unsettled.empty()) managed_->add_reach(in_, seeds_, out_);
  }

  /// Gives the kernel a target, and all that its ranges and references lead to.
  void reach(const target& start) {
    const bool written = in_.code.indirect_writes;
    walk_.from(start, [&](const target& next) {
      if (allocation* buffer = address_book::instance().find(next.bytes.begin)) {
        if (&buffer->device == &in_.device) out_.reached.push_back({buffer->addresses, buffer, written, true});
        return false;
      }
      // The checked form may index from a reference as from a pointer.
      const bool is_referenced = next.kind == target_kind::object || next.kind == target_kind::array;
      if (next.kind == target_kind::pointer || (is_referenced && in_.code.checked))
        stored_pointers_.push_back(next.bytes.begin);
      if (next.bytes.empty() || !is_settled(in_, next.bytes, out_)) return false;
      out_.reached.push_back({next.bytes, nullptr, written, next.is_range(), next.element});
      if (has_whole_heap_) seeds_.holders.push_back(next.bytes);
      return !is_left_to_scan(next);
    });
  }

  /// A pointer that is stored in a buffer may lead to any other.
  void reach_all_buffers() {
    address_book::instance().for_each([&](allocation& buffer) {
      if (&buffer.device == &in_.device)
        out_.reached.push_back({buffer.addresses, &buffer, in_.code.indirect_writes, true});
    });
  }

  catalogue& everything() {
    if (catalogue_) return *catalogue_;
    std::vector<target> all = promoted_ranges_;
    const auto add = [&](const target& next) {
      if (next.bytes.empty() || address_book::instance().find(next.bytes.begin)) return false;
      all.push_back(next);
      return next.layout != none && !is_left_to_scan(next) && is_settled(in_, next.bytes, out_);
    };
    target_walk walk(in_.kernel, in_.symbols);
    for (std::size_t i = 0; i < out_.list.size(); ++i)
      if (const capture& root = in_.code.captures[i]; root.parent == none)
        walk.from({interval::at(out_.list[i].address, root.size), target_kind::complete, root.layout}, add);
    return catalogue_.emplace(std::move(all));
  }

  const capture_inputs& in_;
  resolved_captures& out_;
  managed_memory* const managed_ = managed();
  const bool has_whole_heap_ = managed_ && managed_->has_whole_heap();
  reach_seeds seeds_;
  target_walk walk_;
  std::vector<target> promoted_ranges_;
  std::vector<std::uintptr_t> stored_pointers_; ///< Those to host memory that are still to be looked up.
  std::optional<catalogue> catalogue_;
};

} // namespace ferry::detail
