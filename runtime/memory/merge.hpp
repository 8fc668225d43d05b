// Brings a kernel's changes home. Bytes that it left alone may be constant, or another thread's, and are not stored to.
#pragma once

#include <ferry/runtime/support/interval.hpp>

#include <algorithm>
#include <cstring>

namespace ferry::detail {

/// Stores each `Unit` that differs. There are no branches, as changes may be scattered at random.
template <class Unit>
void merge_units(std::byte* host, const std::byte* before, const std::byte* after, std::size_t size) {
  std::byte unchanged[sizeof(Unit)];
  for (std::size_t at = 0; at < size; at += sizeof(Unit)) {
    Unit was, is;
    std::memcpy(&was, before + at, sizeof was);
    std::memcpy(&is, after + at, sizeof is);
    std::memcpy(was == is ? unchanged : host + at, &is, sizeof is);
  }
}

/// Most stretches of this length are changed everywhere or nowhere.
inline constexpr std::size_t merge_stretch = 64;

/// A loop that compilers vectorise.
template <class Unit> std::size_t equal_units_in_stretch(const std::byte* before, const std::byte* after) {
  Unit count = 0;
  for (std::size_t at = 0; at < merge_stretch; at += sizeof(Unit)) {
    Unit was, is;
    std::memcpy(&was, before + at, sizeof was);
    std::memcpy(&is, after + at, sizeof is);
    count += was == is;
  }
  return count;
}

template <class Unit>
void merge_aligned(std::byte* host, const std::byte* before, const std::byte* after, std::size_t size) {
  std::size_t at = 0;
  for (; at + merge_stretch <= size; at += merge_stretch) {
    const std::size_t equal = equal_units_in_stretch<Unit>(before + at, after + at);
    if (equal == 0)
      std::memcpy(host + at, after + at, merge_stretch);
    else if (equal != merge_stretch / sizeof(Unit))
      merge_units<Unit>(host + at, before + at, after + at, merge_stretch);
  }
  merge_units<Unit>(host + at, before + at, after + at, size - at);
}

/// `before` and `after` are copies of `host` around a kernel whose writes cover whole, aligned units of `unit` bytes.
/// Stores the units that differ.
inline void merge_changes(interval host, const std::byte* before, const std::byte* after, std::size_t unit) {
  // The ends may lie in the middle of a unit.
  const std::size_t head = std::min(-host.begin % unit, host.size());
  const std::size_t body = (host.size() - head) / unit * unit, tail = head + body;
  std::byte* const to = as_pointer(host.begin);
  const auto merge_body = unit == 8   ? merge_aligned<std::uint64_t>
                          : unit == 4 ? merge_aligned<std::uint32_t>
                          : unit == 2 ? merge_aligned<std::uint16_t>
                                      : merge_aligned<std::uint8_t>;
  merge_units<std::uint8_t>(to, before, after, head);
  merge_body(to + head, before + head, after + head, body);
  merge_units<std::uint8_t>(to + tail, before + tail, after + tail, host.size() - tail);
}

} // namespace ferry::detail
