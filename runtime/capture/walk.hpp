// Walks from an object through its containers and references, by the layouts of their types.
#pragma once

#include <ferry/runtime/abi/descriptor.hpp>
#include <ferry/runtime/capture/host_memory.hpp>
#include <ferry/runtime/support/fragment.hpp>

#include <algorithm>
#include <map>

namespace ferry::detail {

enum class target_kind : std::uint8_t {
  pointer,  ///< What a raw pointer leads to. It has an address, and no extent.
  object,   ///< It may be part of a larger one, or one of many.
  complete, ///< A global variable, or the closure.
  array,    ///< An object that is one array.
  view,     ///< The elements of a range, which may be part of a larger array.
  owned,    ///< The elements of a range that owns them.
};

struct target {
  interval bytes;
  target_kind kind;
  std::int32_t layout = none;           ///< Of the object, or of one element.
  const std::string* element = nullptr; ///< See `member::element`.

  bool is_range() const { return kind == target_kind::view || kind == target_kind::owned; }
  /// No index with this step can lead from inside it to outside.
  bool is_closed(std::size_t stride) const {
    // A step over a whole array is to the next row.
    if (kind == target_kind::array) return stride < bytes.size();
    return kind == target_kind::complete || kind == target_kind::owned;
  }
};

/// A set of addresses.
class coverage {
public:
  /// Adds `bytes`, and calls `visit` with each part of them that is new.
  void add(interval bytes, auto visit) {
    auto next = ends_.upper_bound(bytes.begin);
    if (next != ends_.begin() && std::prev(next)->second >= bytes.begin) --next;
    interval merged = bytes;
    std::uintptr_t from = bytes.begin;
    for (; next != ends_.end() && next->first <= bytes.end; next = ends_.erase(next)) {
      if (from < next->first) visit(interval{from, next->first});
      from = std::max(from, next->second);
      merged.include({next->first, next->second});
    }
    if (from < bytes.end) visit(interval{from, bytes.end});
    ends_.emplace(merged.begin, merged.end);
  }

private:
  std::map<std::uintptr_t, std::uintptr_t> ends_; ///< Intervals that do not touch, by their starts.
};

/// It looks inside each element once, however many targets have it, so its time grows as the number of elements does.
class target_walk {
public:
  target_walk(const descriptor& kernel, const void* const* symbols) : layouts_(kernel.layouts), symbols_(symbols) {}

  /// Visits `start` and all that it leads to. `visit` says whether to look inside a target.
  void from(const target& start, auto visit) {
    for (pending_.push_back(start); !pending_.empty();) {
      const target next = pending_.back();
      pending_.pop_back();
      if (visit(next) && next.layout != none) look_inside(next);
    }
  }

private:
  void look_inside(const target& holder) {
    const layout& shape = layouts_[holder.layout];
    if (shape.size == 0 || holder.bytes.size() < shape.size) return;
    const std::size_t count = holder.is_range() ? holder.bytes.size() / shape.size : 1;
    // Two targets have the same elements only if those lie on the same grid.
    coverage& seen = seen_[{holder.layout, holder.bytes.begin % shape.size}];
    seen.add(interval::at(holder.bytes.begin, count * shape.size), [&](interval fresh) {
      for (std::uintptr_t element = fresh.begin; element != fresh.end; element += shape.size)
        add_members(element, shape);
    });
  }

  void add_members(std::uintptr_t object, const layout& shape) {
    for (const member& part : shape.members) {
      const std::uintptr_t at = object + part.offset;
      const auto add = [&](interval bytes, target_kind kind) {
        if (bytes.begin != 0) pending_.push_back({bytes, kind, part.layout, &part.element});
      };
      const auto reported = [&] { return ask_extent(symbols_[part.symbol], at); };
      switch (part.kind) {
      case member_kind::nested:
        for (std::size_t i = 0; i < part.count; ++i) add_members(at + i * part.size, layouts_[part.layout]);
        break;
      case member_kind::pointer: add(interval::at(read_host(at, sizeof(void*)), 0), target_kind::pointer); break;
      case member_kind::reference:
        add(interval::at(read_host(at, sizeof(void*)), part.size),
            part.owns_elements ? target_kind::array : target_kind::object);
        break;
      case member_kind::range: add(reported(), part.owns_elements ? target_kind::owned : target_kind::view); break;
      case member_kind::held:
      case member_kind::whole: add(reported(), target_kind::object); break;
      case member_kind::fragments: add_fragments(at, part); break;
      case member_kind::virtual_base:
        add(interval::at(virtual_base_of(at, part), part.size), target_kind::object);
        break;
      }
    }
  }

  void add_fragments(std::uintptr_t container, const member& part) {
    auto take = [&](fragment found) {
      const interval bytes = interval::of(found.bytes), elements = interval::of(found.elements);
      if (bytes != elements && !bytes.empty()) pending_.push_back({bytes, target_kind::view});
      if (!elements.empty()) pending_.push_back({elements, target_kind::view, part.layout, &part.element});
    };
    auto* list = reinterpret_cast<fragment_lister*>(const_cast<void*>(symbols_[part.symbol]));
    list(as_pointer(container),
         {&take, [](void* self, fragment found) { (*static_cast<decltype(take)*>(self))(found); }});
  }

  /// By the Itanium C++ ABI.
  static std::uintptr_t virtual_base_of(std::uintptr_t object, const member& part) {
    constexpr std::size_t word = sizeof(void*);
    return object + read_host(read_host(object, word) - part.count * word, word);
  }

  const std::vector<layout>& layouts_;
  const void* const* symbols_;
  std::vector<target> pending_;
  std::map<std::pair<std::int32_t, std::size_t>, coverage> seen_;
};

} // namespace ferry::detail
