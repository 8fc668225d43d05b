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

/// A loop that compilers vectorise.
template <class Unit> bool all_units_differ(const std::byte* before, const std::byte* after, std::size_t size) {
  Unit any_equal = 0;
  for (std::size_t at = 0; at < size; at += sizeof(Unit)) {
    Unit was, is;
    std::memcpy(&was, before + at, sizeof was);
    std::memcpy(&is, after + at, sizeof is);
    any_equal |= was == is;
  }
  return any_equal == 0;
}

template <class Unit>
void merge_aligned(std::byte* host, const std::byte* before, const std::byte* after, std::size_t size) {
  // Most stretches of this length are changed everywhere or nowhere.
  constexpr std::size_t stretch = 1024;
  for (std::size_t at = 0; at < size; at += stretch) {
    const std::size_t length = std::min(stretch, size - at);
    if (std::memcmp(before + at, after + at, length) == 0) continue;
    if (all_units_differ<Unit>(before + at, after + at, length))
      std::memcpy(host + at, after + at, length);
    else
      merge_units<Unit>(host + at, before + at, after + at, length);
  }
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
