// What a form's captures are at one launch.
#pragma once

#include <ferry/runtime/capture/host_memory.hpp>
#include <ferry/runtime/memory/mirror.hpp>

namespace ferry::detail {

struct launch_reach;

/// Memory that the kernel needs.
struct area {
  interval bytes{};
  allocation* buffer = nullptr; ///< Null on the host.
  bool written = false;
  bool is_range = false;                ///< A launch that uses a host range waits.
  const std::string* element = nullptr; ///< See `member::element`.
  mirror* place = nullptr;              ///< Managed memory gets one after resolving, unless it is to be copied.

  bool is_on_host() const { return !buffer && !place; }
};

struct resolved_capture {
  std::uintptr_t address = 0;
  area memory{};
  /// If not empty, the only bytes that the object can have. A kernel asks for the members of each class that it might
  /// meet; those that this object lacks count as zeros.
  interval bounds{};
  std::size_t local_offset = 0;
};

/// A promoted number or pointer that lies in a buffer.
struct device_word {
  allocation* buffer;
  interval bytes;
  std::uint64_t bits = 0;
  bool is_fetched = false;
};

struct resolved_captures {
  std::vector<resolved_capture> list;          ///< One for each of the form's captures.
  std::vector<const resolved_capture*> needed; ///< Those of them whose bytes the device must have.
  std::vector<area> reached;                   ///< What stored pointers may lead to.
  std::shared_ptr<const launch_reach> reach;   ///< How the managed memory among that was found.
  bool follows_pointers = false;
  std::size_t local_bytes = 0; ///< Of all `local<T>`.

  /// A promoted pointer may be used beyond the memory that was found for it.
  bool has_doubtful_extent = false;
  /// The same, on a device that can use all host memory. Then it may only overlap other captures.
  bool has_open_extent = false;
  /// Not empty if the kernel follows a pointer to nothing known.
  std::string refusal;

  // Resolving makes no call to a device. Where it needs one, it says so here and leaves the rest incomplete. The
  // caller fetches the words, or waits for the copy, and resolves again.
  std::vector<device_word> device_words;
  interval unsettled{}; ///< Host bytes that a copy is still to fill.

  bool is_complete() const {
    for (const device_word& word : device_words)
      if (!word.is_fetched) return false;
    return unsettled.empty();
  }

  /// Where a captured object has the bytes at an offset; 0 if it lacks them.
  std::uintptr_t place_of(std::size_t index, std::int64_t offset, std::size_t size) const {
    const resolved_capture& object = list[index];
    const std::uintptr_t at = object.address + offset;
    const bool has_them =
        object.address != 0 && (object.bounds.empty() || object.bounds.covers(interval::at(at, size)));
    return has_them ? at : 0;
  }
  /// The same, for the pointer to a capture that has a parent.
  std::uintptr_t place_of_pointer(const capture& plan) const {
    return place_of(plan.parent, plan.offset, sizeof(void*));
  }

  const device_word* device_word_at(interval bytes) const {
    for (const device_word& word : device_words)
      if (word.bytes == bytes) return &word;
    return nullptr;
  }

  /// A promoted value, as it is now.
  std::uint64_t value(std::size_t index, std::int64_t offset, std::size_t size) const {
    const std::uintptr_t at = place_of(index, offset, size);
    if (at == 0) return 0;
    if (!list[index].memory.buffer) return read_host(at, size);
    const device_word* word = device_word_at(interval::at(at, size));
    assert(word && word->is_fetched);
    return word->bits;
  }

  /// Null if only stored pointers lead to the area.
  const capture* plan_of(const form& code, const area& memory) const {
    for (std::size_t i = 0; i < list.size(); ++i)
      if (&list[i].memory == &memory) return &code.captures[i];
    return nullptr;
  }

  /// Call it once the list is complete.
  [[gnu::always_inline]] void find_needed() {
    needed.clear();
    for (const resolved_capture& one : list)
      if (!one.memory.bytes.empty()) needed.push_back(&one);
  }

  [[gnu::always_inline]] void for_each_area(auto visit) const {
    for (const resolved_capture* one : needed) visit(one->memory);
    for (const area& one : reached) visit(one);
  }
};

} // namespace ferry::detail
