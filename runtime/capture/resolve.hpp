// Follows a form's capture plan through the host's memory. It makes no call to a device.
#pragma once

#include <ferry/runtime/capture/observations.hpp>
#include <ferry/runtime/capture/pointers.hpp>

namespace ferry::detail {

class capture_resolver {
public:
  capture_resolver(const capture_inputs& in, address_cache& buffers, observations& seen, resolved_captures& out)
      : in_(in), buffers_(buffers), seen_(seen), out_(out) {}

  void run() {
    out_.list.resize(in_.code.captures.size());
    out_.reached.clear();
    out_.reach.reset();
    out_.refusal.clear();
    out_.follows_pointers = in_.code.trusts_addresses;
    out_.has_doubtful_extent = out_.has_open_extent = false;
    out_.local_bytes = 0;
    out_.unsettled = {};
    buffers_.refresh();

    resolved_capture* own = out_.list.data();
    std::size_t index = 0;
    for (const capture& plan : in_.code.captures) {
      *own = {};
      own->address = index == 0 ? address_of(in_.closure) : read_pointer(plan);
      place(index, plan, *own);
      out_.follows_pointers |= plan.deep;
      ++own;
      ++index;
    }
    if (has_object_in_buffer_) ask_for_values_in_buffers();
    if (out_.follows_pointers || !homeless_.empty()) resolve_pointers();
    out_.find_needed();
  }

private:
  // A call would cost these two as much as their work.
  [[gnu::always_inline]] std::uintptr_t read_pointer(const capture& plan) {
    if (plan.parent == none) return seen_.pointer_at(address_of(&in_.symbols[plan.symbol]));
    const std::uintptr_t at = out_.place_of_pointer(plan);
    if (at == 0) return 0;
    allocation* buffer = out_.list[plan.parent].memory.buffer;
    if (buffer) return device_word_at(*buffer, interval::at(at, sizeof(void*))).bits;
    // See `place_local`.
    return plan.kind == capture_kind::local ? read_host(at, sizeof(void*)) : seen_.pointer_at(at);
  }

  [[gnu::always_inline]] void place(std::size_t index, const capture& plan, resolved_capture& own) {
    if (own.address == 0 && plan.kind == capture_kind::local) seen_.give_up();
    // An object may hold promoted values even if the device never sees it.
    if (own.address == 0 || (!plan.is_needed() && plan.kind != capture_kind::object)) return;
    if (plan.kind == capture_kind::local) return place_local(index);
    // The closure is the library's own variable.
    if (index != 0) own.memory.buffer = buffer_at(index, plan, own.address);
    own.memory.written = plan.written || in_.code.indirect_writes;
    if (plan.kind == capture_kind::range)
      place_range(index, plan, own);
    else if (plan.kind == capture_kind::object)
      place_object(index, plan, own);
    else
      place_pointer(index, own);
  }

  [[gnu::always_inline]] allocation* buffer_at(std::size_t index, const capture& plan, std::uintptr_t address) {
    allocation* buffer = buffers_.find(address, index);
    seen_.note_buffer(address, buffer);
    if (buffer && &buffer->device != &in_.device) refuse_foreign(plan, *buffer);
    return buffer;
  }

  [[gnu::always_inline]] void place_object(std::size_t index, const capture& plan, resolved_capture& own) {
    bool has_known_class = false;
    if (own.memory.buffer) {
      has_object_in_buffer_ = true;
      own.bounds = own.memory.buffer->addresses;
    } else if (!in_.device.incoming.empty() && !is_settled(in_, all_of(plan, own.address), out_)) {
      // Nothing may be read from it yet.
      own.address = 0;
      return;
    } else {
      has_known_class = plan.layout != none && in_.kernel.layouts[plan.layout].has_wholes && find_class(plan, own);
      if (!has_known_class && plan.reaches_outside()) find_readable_bounds(plan, own);
    }
    if (!plan.is_needed()) return;

    // An index may lead anywhere in a polymorphic object, unless it steps over the whole of it.
    if (has_known_class && plan.stride != 0 && plan.stride < own.bounds.size()) {
      own.memory.bytes = own.bounds;
    } else if (plan.is_loose) {
      place_pointer(index, own);
    } else {
      own.memory.bytes = fixed_reach(plan, own.address);
      if (!own.bounds.empty()) own.memory.bytes = own.memory.bytes.within(own.bounds);
    }
  }

  /// The object as its type has it, and what else the kernel uses of it.
  static interval all_of(const capture& plan, std::uintptr_t address) {
    interval bytes = interval::at(address, plan.size);
    bytes.include({address + plan.reach.begin, address + plan.reach.end});
    return bytes;
  }

  [[gnu::noinline]] bool find_class(const capture& plan, resolved_capture& own) {
    for (const member& part : in_.kernel.layouts[plan.layout].members)
      if (part.kind == member_kind::whole && own.bounds.empty()) own.bounds = seen_.extent_of(part.symbol, own.address);
    return !own.bounds.empty();
  }

  /// After a cast, a kernel may use members that this object lacks, and that would lie in no page at all.
  [[gnu::noinline]] void find_readable_bounds(const capture& plan, resolved_capture& own) {
    const interval declared = interval::at(own.address, std::max<std::size_t>(plan.size, 1));
    const interval wanted = all_of(plan, own.address);
    if (pages_of(declared).covers(wanted)) return;
    own.bounds = readable_around(declared, wanted);
    seen_.give_up();
  }

  [[gnu::always_inline]] void place_range(std::size_t index, const capture& plan, resolved_capture& own) {
    const resolved_capture& parent = out_.list[plan.parent];
    // Only the host's objects can be asked for their extent.
    if (parent.memory.buffer) return place_pointer(index, own);
    const interval elements = seen_.extent_of(plan.symbol, parent.address + plan.range_offset);
    // A library's range has pointers only to its elements and their end.
    const bool leads_to_elements = plan.is_one_of_several ? own.address == elements.begin : elements.holds(own.address);
    if (!leads_to_elements) return place_pointer(index, own);
    if (own.memory.buffer && elements.end > own.memory.buffer->addresses.end) refuse_overlong(plan);
    own.memory.bytes = elements;
    own.memory.is_range = true;
    if (!own.memory.buffer) is_settled(in_, elements, out_);
  }

  void place_pointer(std::size_t index, resolved_capture& own) {
    own.memory.is_range = true;
    if (own.memory.buffer)
      own.memory.bytes = own.memory.buffer->addresses;
    else if (!managed() || !place_in_block(in_.code.captures[index], own))
      homeless_.push_back(index);
  }

  [[gnu::noinline]] bool place_in_block(const capture& plan, resolved_capture& own) {
    const interval block = managed()->block_at(own.address);
    if (block.empty()) return false;
    own.memory.bytes = needed_part(block, plan, own.address);
    is_settled(in_, own.memory.bytes, out_);
    return true;
  }

  [[gnu::noinline]] void place_local(std::size_t index) {
    const capture& plan = in_.code.captures[index];
    resolved_capture& own = out_.list[index];
    // Copies of one `local<T>` are the same array.
    for (std::size_t other = 0; other < index; ++other) {
      const capture& earlier = in_.code.captures[other];
      if (earlier.kind != capture_kind::local || !earlier.is_needed()) continue;
      if (out_.list[other].address == 0 ||
          !seen_.have_one_pointer(out_.place_of_pointer(earlier), out_.place_of_pointer(plan)))
        continue;
      own.local_offset = out_.list[other].local_offset;
      return;
    }
    own.local_offset = round_up(out_.local_bytes, std::max<std::size_t>(plan.alignment, 16));
    out_.local_bytes =
        own.local_offset + seen_.size_of(plan.symbol, out_.list[plan.parent].address + plan.range_offset);
  }

  /// Its bits are 0 until it has been fetched.
  [[gnu::noinline]] const device_word& device_word_at(allocation& buffer, interval bytes) {
    seen_.give_up();
    const device_word* known = out_.device_word_at(bytes);
    return known ? *known : out_.device_words.emplace_back(device_word{&buffer, bytes});
  }

  [[gnu::noinline]] void ask_for_values_in_buffers() {
    for (const parameter& p : in_.code.parameters) {
      if (p.kind != parameter_kind::value || !out_.list[p.index].memory.buffer) continue;
      if (const std::uintptr_t at = out_.place_of(p.index, p.offset, p.size))
        device_word_at(*out_.list[p.index].memory.buffer, interval::at(at, p.size));
    }
  }

  [[gnu::noinline]] void resolve_pointers() {
    seen_.give_up();
    if (out_.is_complete()) pointer_resolver(in_, out_).run(homeless_);
  }

  [[noreturn, gnu::cold, gnu::noinline]] void refuse_foreign(const capture& plan, const allocation& buffer) const {
    in_.device.info.fail({in_.the_kernel(), " captures '", plan.name, "', which lives on '", buffer.device.info.name,
                          "'; copy it to a buffer of this device"});
  }
  [[noreturn, gnu::cold, gnu::noinline]] void refuse_overlong(const capture& plan) const {
    raise({in_.the_kernel(), " captures '", plan.name, "', which reaches past the end of its buffer"});
  }

  const capture_inputs& in_;
  address_cache& buffers_;
  observations& seen_;
  resolved_captures& out_;
  std::vector<std::size_t> homeless_;
  bool has_object_in_buffer_ = false;
};

/// Fills `out`, but for the words that it has from the device. `seen` gets all that the result depends on.
/// `buffers` only saves time.
inline void resolve_captures(const capture_inputs& in, address_cache& buffers, observations& seen,
                             resolved_captures& out) {
  capture_resolver(in, buffers, seen, out).run();
}

} // namespace ferry::detail
