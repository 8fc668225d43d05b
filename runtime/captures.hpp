// Follows a form's capture plan through the host's memory, and finds what each capture is at this launch.
#pragma once

#include <ferry/runtime/allocator.hpp>

#include <set>

namespace ferry::detail {

/// Memory that the kernel needs.
struct piece {
  interval bytes;
  allocation* buffer = nullptr; ///< Null on the host.
  bool written = false;
  bool is_range = false; ///< The launch owns all of it; of an object, only the bytes that the kernel changes.
  const std::string* element = nullptr; ///< See `member::element`.
};

class capture_set {
public:
  struct entry {
    std::uintptr_t address = 0;
    piece memory;
    std::size_t local_offset = 0;
    interval whole; ///< The object that a polymorphic one is part of, if its class is known.
  };

  /// Throws if the kernel follows a pointer that leads to nothing known.
  void resolve(queue_state& q, const descriptor& kernel, const form& code, const kernel_image& image,
               const void* closure);

  /// Whether something that the kernel writes is also reached through another capture.
  bool aliased() const;
  /// The bytes at an offset in a captured object, as they are now.
  std::uint64_t value(std::size_t index, std::int64_t offset, std::size_t size) const;
  /// Where those bytes are; 0 if the object does not have them, and they count as zeros.
  std::uintptr_t address_of(std::size_t index, std::int64_t offset, std::size_t size) const;

  std::vector<entry> entries;
  std::vector<piece> indirect; ///< What stored pointers may lead to.
  bool has_indirect = false;
  std::size_t local_bytes = 0;
  findings found;

private:
  /// An object, or the elements of a range.
  struct target {
    interval bytes;
    std::int32_t layout;
    bool is_range, constant;
    const std::string* element = nullptr;
    bool is_whole = false; ///< See `member_kind::whole`.
  };

  // A call would cost these two as much as their work.
  [[gnu::always_inline]] std::uintptr_t locate(const capture& plan);
  [[gnu::always_inline]] void place(std::size_t index, const capture& plan, entry& own);
  interval whole_of(std::uintptr_t object, const layout& shape);
  void follow(const capture& plan, const entry& own);
  void place_local(std::size_t index);
  void place_wild(std::size_t index);
  void add_indirect(const target& start);
  void add_targets_of_stored_pointers();
  void walk(const target& start, auto visit);
  void walk_everything(auto visit);
  void find_targets(std::uintptr_t object, const layout& shape, std::vector<target>& targets) const;
  [[noreturn, gnu::cold, gnu::noinline]] void refuse_foreign(const std::string& name, const allocation& buffer) const {
    queue_->device.fail("the kernel at " + kernel_->location + " captures '" + name + "', which lives on '" +
                        buffer.device.name + "'; copy it to a buffer of this device");
  }
  [[noreturn, gnu::cold, gnu::noinline]] void refuse_overlong(const std::string& name) const {
    raise("the kernel at " + kernel_->location + " captures '" + name + "', which reaches past the end of its buffer");
  }

  address_cache addresses_;
  queue_state* queue_ = nullptr;
  const descriptor* kernel_ = nullptr;
  const form* form_ = nullptr;
  const void* const* symbols_ = nullptr;
  std::vector<std::size_t> wild_;
  std::set<std::uintptr_t> stored_pointers_; ///< Raw ones to host memory, among what the kernel may follow.
};

inline std::uintptr_t capture_set::address_of(std::size_t index, std::int64_t offset, std::size_t size) const {
  const entry& object = entries[index];
  const std::uintptr_t at = object.address + offset;
  // The kernel may ask for the members of each class that it might meet.
  return object.address != 0 && (object.whole.empty() || object.whole.overlaps({at, at + size})) ? at : 0;
}

inline std::uint64_t capture_set::value(std::size_t index, std::int64_t offset, std::size_t size) const {
  const std::uintptr_t at = address_of(index, offset, size);
  if (at == 0) return 0;
  allocation* buffer = entries[index].memory.buffer;
  if (!buffer) return read_host(at, size);
  std::uint64_t bits = 0;
  queue_->read(*buffer, at, &bits, size);
  queue_->wait_locked();
  return bits;
}

inline std::uintptr_t capture_set::locate(const capture& plan) {
  if (plan.parent == none) return found.pointer_at(reinterpret_cast<std::uintptr_t>(&symbols_[plan.symbol]));
  const std::uintptr_t at = address_of(plan.parent, plan.offset, sizeof(void*));
  if (at == 0) return 0;
  if (!entries[plan.parent].memory.buffer) return found.pointer_at(at);
  found.give_up();
  return value(plan.parent, plan.offset, sizeof(void*));
}

inline void capture_set::place_local(std::size_t index) {
  const capture& plan = form_->captures[index];
  // Copies of one `local<T>` are the same array.
  for (std::size_t other = 0; other < index; ++other)
    if (form_->captures[other].kind == capture_kind::local && entries[other].address == entries[index].address) {
      entries[index].local_offset = entries[other].local_offset;
      return;
    }
  entries[index].local_offset = round_up(local_bytes, std::max<std::size_t>(plan.alignment, 16));
  local_bytes = entries[index].local_offset +
                found.extent_of(plan.symbol, entries[plan.parent].address + plan.range_offset).size();
}

inline interval capture_set::whole_of(std::uintptr_t object, const layout& shape) {
  for (const member& part : shape.members)
    if (part.kind == member_kind::whole)
      if (const interval bytes = found.extent_of(part.symbol, object); !bytes.empty()) return bytes;
  return {};
}

inline void capture_set::place(std::size_t index, const capture& plan, entry& own) {
  const std::uintptr_t address = own.address;
  const bool needed = plan.accessed || plan.deep;
  if (address == 0 || (!needed && plan.kind != capture_kind::object)) return;
  if (plan.kind == capture_kind::local) return place_local(index);
  // The closure is the library's own variable.
  allocation* buffer = index == 0 ? nullptr : addresses_.find(address, index);
  if (index != 0) found.note_buffer(address, buffer);
  if (buffer && &buffer->device != &queue_->device) refuse_foreign(plan.name, *buffer);
  piece& memory = own.memory;
  memory.written = plan.written;
  memory.buffer = buffer;
  if (!buffer && plan.kind != capture_kind::range && plan.layout != none && kernel_->layouts[plan.layout].has_wholes)
    own.whole = whole_of(address, kernel_->layouts[plan.layout]);
  if (!needed) return;

  // An index may lead anywhere in a polymorphic object, unless it steps over the whole of it.
  if (plan.stride != 0 && plan.stride < own.whole.size()) {
    memory.bytes = own.whole;
    return;
  }
  if (plan.kind == capture_kind::object) {
    memory.bytes = {address + plan.begin, address + plan.end};
    if (!own.whole.empty()) memory.bytes = memory.bytes.within(own.whole);
    return;
  }
  memory.is_range = true;
  if (plan.kind == capture_kind::range && !entries[plan.parent].memory.buffer) {
    memory.bytes = found.extent_of(plan.symbol, entries[plan.parent].address + plan.range_offset);
    if (buffer && memory.bytes.end > buffer->addresses.end) refuse_overlong(plan.name);
    if (memory.bytes.holds(address)) return;
  }
  memory.bytes = buffer ? buffer->addresses : interval{};
  if (!buffer) wild_.push_back(index);
}

inline void capture_set::find_targets(std::uintptr_t object, const layout& shape, std::vector<target>& targets) const {
  for (const member& part : shape.members) {
    const std::uintptr_t at = object + part.offset;
    if (part.kind == member_kind::nested) {
      for (std::size_t i = 0; i < part.count; ++i)
        find_targets(at + i * part.size, kernel_->layouts[part.layout], targets);
    } else if (part.symbol != none) {
      const bool is_range = part.kind == member_kind::range;
      if (const interval bytes = ask_extent(symbols_[part.symbol], at); is_range || !bytes.empty())
        targets.push_back(
            {bytes, part.layout, is_range, part.constant, &part.element, part.kind == member_kind::whole});
    } else {
      const std::uintptr_t address = read_host(at, sizeof(void*));
      // A raw pointer has no extent; it only shows which buffer is needed.
      if (address != 0)
        targets.push_back({{address, address + part.size}, part.layout, false, part.constant, &part.element});
    }
  }
}

/// Visits `start`, and all that its ranges and references lead to. `visit` says whether to look inside a target.
inline void capture_set::walk(const target& start, auto visit) {
  std::set<std::tuple<std::uintptr_t, std::uintptr_t, std::int32_t>> seen;
  for (std::vector<target> work{start}; !work.empty();) {
    const target next = work.back();
    work.pop_back();
    if (!visit(next) || next.layout == none || !seen.emplace(next.bytes.begin, next.bytes.end, next.layout).second)
      continue;
    const layout& shape = kernel_->layouts[next.layout];
    for (std::uintptr_t at = next.bytes.begin; at + shape.size <= next.bytes.end; at += shape.size) {
      find_targets(at, shape, work);
      if (!next.is_range) break;
    }
  }
}

/// Visits all that is captured, whether the kernel uses it or not, while `visit` asks for more.
inline void capture_set::walk_everything(auto visit) {
  for (std::size_t i = 0; i < entries.size(); ++i)
    if (const capture& root = form_->captures[i]; root.parent == none)
      walk({{entries[i].address, entries[i].address + root.size}, root.layout, false, false},
           [&](const target& t) { return !address_book::instance().find(t.bytes.begin) && visit(t); });
}

inline void capture_set::add_indirect(const target& start) {
  walk(start, [&](const target& next) {
    allocation* buffer = address_book::instance().find(next.bytes.begin);
    if (buffer ? &buffer->device == &queue_->device : !next.bytes.empty())
      indirect.push_back({buffer ? buffer->addresses : next.bytes, buffer, form_->indirect_writes && !next.constant,
                          next.is_range, next.element});
    if (!buffer && !next.is_range && next.bytes.empty()) stored_pointers_.insert(next.bytes.begin);
    return !buffer;
  });
}

inline void capture_set::follow(const capture& plan, const entry& own) {
  has_indirect = true;
  const interval bytes = own.memory.bytes;
  if (own.memory.buffer || bytes.empty()) return;
  const bool is_range = plan.kind == capture_kind::range;
  add_indirect({is_range ? bytes : interval{own.address, bytes.end}, plan.layout, is_range, !plan.written});
}

inline void capture_set::add_targets_of_stored_pointers() {
  // Each target may hold more pointers.
  for (std::size_t known = 0; known != stored_pointers_.size();) {
    known = stored_pointers_.size();
    walk_everything([&](const target& t) {
      const auto first = stored_pointers_.lower_bound(t.bytes.begin);
      const bool is_needed = !t.bytes.empty() && first != stored_pointers_.end() && *first < t.bytes.end + t.is_range;
      if (is_needed) add_indirect(t);
      return !is_needed;
    });
  }
}

/// Looks for a host pointer's target among everything that is captured.
inline void capture_set::place_wild(std::size_t index) {
  const capture& plan = form_->captures[index];
  const std::uintptr_t address = entries[index].address;
  std::optional<target> best;
  const auto rank = [&](const target& t) { return std::pair(address < t.bytes.end, t.bytes.size()); };
  const auto consider = [&](const target& t) {
    // An index that steps over the whole of an object does not stay in it.
    const bool fits = t.is_range || (t.bytes.size() > plan.stride &&
                                     (t.is_whole || address + plan.end <= t.bytes.end) && address < t.bytes.end);
    if (t.bytes.holds(address) && !t.bytes.empty() && fits && (!best || rank(t) > rank(*best))) best = t;
  };
  const auto is_found = [&] { return best && best->is_range && address < best->bytes.end; };
  for (std::size_t i = 0; i < entries.size(); ++i)
    if (form_->captures[i].kind == capture_kind::range)
      consider({entries[i].memory.bytes, form_->captures[i].layout, true, false});
  if (!is_found())
    walk_everything([&](const target& t) {
      consider(t);
      return !is_found();
    });
  if (best) {
    entries[index].memory = {best->bytes, nullptr, plan.written, best->is_range};
    if (plan.deep) add_indirect(*best);
  } else if (plan.accessed) {
    raise("the kernel at " + kernel_->location + " follows the pointer '" + plan.name +
          "', which leads to host memory of unknown extent; capture a std::span or the container itself, or use a "
          "ferry::buffer");
  }
}

inline void capture_set::resolve(queue_state& q, const descriptor& kernel, const form& code, const kernel_image& image,
                                 const void* closure) {
  queue_ = &q;
  kernel_ = &kernel;
  form_ = &code;
  symbols_ = image.symbols;
  entries.resize(code.captures.size());
  indirect.clear();
  wild_.clear();
  if (!stored_pointers_.empty()) stored_pointers_.clear();
  has_indirect = false;
  local_bytes = 0;
  found.restart(symbols_);
  addresses_.refresh();
  entry* own = entries.data();
  for (std::size_t index = 0; const capture& plan : code.captures) {
    *own = {};
    own->address = index == 0 ? reinterpret_cast<std::uintptr_t>(closure) : locate(plan);
    place(index++, plan, *own);
    if (plan.deep) follow(plan, *own);
    ++own;
  }
  if (!has_indirect && wild_.empty()) return;

  found.give_up();
  for (const std::size_t index : wild_) place_wild(index);
  add_targets_of_stored_pointers();
  // A pointer that is stored in a buffer may lead to any other.
  if (has_indirect && q.device.features.shared_virtual_memory)
    address_book::instance().for_each([&](allocation& buffer) {
      if (&buffer.device == &q.device) indirect.push_back({buffer.addresses, &buffer, code.indirect_writes, true});
    });
}

inline bool capture_set::aliased() const {
  for (const entry& writer : entries) {
    if (!writer.memory.written) continue;
    for (const entry& other : entries)
      if (&other != &writer && other.memory.bytes.overlaps(writer.memory.bytes)) return true;
    for (const parameter& p : form_->parameters) {
      if (p.kind != parameter_kind::value || &entries[p.index] == &writer) continue;
      const std::uintptr_t at = entries[p.index].address + p.offset;
      if (writer.memory.bytes.overlaps({at, at + p.size})) return true;
    }
  }
  return false;
}

} // namespace ferry::detail
