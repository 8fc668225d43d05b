// The capture plan: the part of the descriptor that says how to find a kernel's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::detail {

/// In place of an index.
inline constexpr std::int32_t none = -1;

enum class capture_kind : std::uint8_t {
  object,  ///< The target of a reference, a global variable or the closure. Its extent is known from its type.
  range,   ///< The elements of a contiguous range, whose extent a host function reports.
  pointer, ///< The target of a raw pointer. It must lie in a buffer or in something else that is captured.
  local,   ///< The elements of a `local<T>`.
};

/// Bytes of an object, by their offsets in it.
struct byte_span {
  std::int64_t begin = 0, end = 0;

  static void fields(auto& s, auto& io) { io(s.begin, s.end); }
};

/// Memory that the kernel reaches from its closure or from a global variable. The pointer to it is promoted: the
/// runtime reads it at the launch, and the kernel never does.
struct capture {
  std::string name;
  /// The numbers in one element, spelt as for Python's `struct`: "3f4xq" is three floats, a gap of four bytes and a
  /// signed 64-bit integer. Empty if none are known.
  std::string element;
  capture_kind kind = capture_kind::object;
  std::int32_t parent = none;      ///< The object that holds the pointer to this one; it comes earlier in the list.
  std::int64_t offset = 0;         ///< Of that pointer in the parent.
  std::int64_t range_offset = 0;   ///< Of the range object in the parent.
  std::int32_t symbol = none;      ///< A range's extent function, or a global variable's address.
  std::int32_t layout = none;      ///< Of the object or of one element; `none` if it holds no pointers.
  std::int64_t begin = 0, end = 0; ///< The bytes of an object that the device needs.
  std::uint64_t size = 0;          ///< Of a whole object.
  std::uint64_t stride = 0;        ///< The largest step of a variable index.
  std::uint32_t alignment = 1;
  bool accessed = false; ///< The device reads or writes the bytes themselves.
  bool written = false;
  bool deep = false;              ///< The device may follow pointers that are stored in the bytes.
  bool owns_elements = false;     ///< Of a range: nothing can lie beyond its elements, as it can for a view.
  bool is_one_of_several = false; ///< The range is the user's and has other pointers, so this one may lead elsewhere.
  bool is_loose = false; ///< Of an object: an index may lead out of it, so it is as good as a raw pointer's target.
  bool pointer_can_change = true;  ///< False for a reference.
  bool may_write_pointers = false; ///< What the kernel writes here may be a pointer, as far as its type tells.
  byte_span reach{};               ///< Of an object: all that the kernel uses at constant offsets, promoted or not.
  std::vector<byte_span> risky_writes{}; ///< Where the kernel's writes to an object may change what it has promoted.

  bool is_needed() const { return accessed || deep; }
  bool reaches_outside() const { return reach.begin < 0 || reach.end > static_cast<std::int64_t>(size); }

  static void fields(auto& c, auto& io) {
    io(c.name, c.element, c.kind, c.parent, c.offset, c.range_offset, c.symbol, c.layout, c.begin, c.end, c.size,
       c.stride, c.alignment, c.accessed, c.written, c.deep, c.owns_elements, c.is_one_of_several, c.is_loose,
       c.pointer_can_change, c.may_write_pointers, c.reach, c.risky_writes);
  }
};

/// The size of what a letter of `capture::element` stands for; 0 for any other character.
constexpr std::size_t number_size(char letter) {
  constexpr std::string_view letters = "bBx hH  iIf qQd";
  const std::size_t at = letters.find(letter);
  return at == std::string_view::npos || letter == ' ' ? 0 : std::size_t{1} << at / 4;
}

/// The signed integer in the low `size` bytes of `bits`.
constexpr std::int64_t sign_extended(std::uint64_t bits, std::size_t size) {
  const std::size_t spare = 64 - 8 * size;
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

enum class member_kind : std::uint8_t {
  nested,
  reference,
  range,
  pointer,
  held,         ///< What an optional or a variant may hold. A host function says if and where it is.
  whole,        ///< Likewise, an object of which this one may be a base.
  fragments,    ///< The nodes, blocks and tables of a container. A host function lists them.
  virtual_base, ///< The object's vtable says where it is.
};

/// A part of a type that leads to more memory.
struct member {
  member_kind kind = member_kind::nested;
  std::uint64_t offset = 0;
  /// Of nested objects in a row. For a virtual base, how many words before the vtable's address its offset lies.
  std::uint64_t count = 1;
  std::uint64_t size = 0;     ///< Of a nested object, a reference's target or a range's element.
  std::int32_t layout = none; ///< Of the same.
  std::int32_t symbol = none; ///< The host function that gives the target's extent.
  bool owns_elements = false; ///< See `capture`. Of a reference: its target is an array.
  std::string element{};      ///< Of the target; see `capture::element`.

  static void fields(auto& m, auto& io) {
    io(m.kind, m.offset, m.count, m.size, m.layout, m.symbol, m.owns_elements, m.element);
  }
};

/// Where a type has pointers.
struct layout {
  std::uint64_t size = 0;
  std::vector<member> members;
  bool has_wholes = false; ///< Among the members.

  static void fields(auto& l, auto& io) { io(l.size, l.members, l.has_wholes); }
};

} // namespace ferry::detail
