// Host addresses as numbers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ferry::detail {

struct byte_range {
  const void* data;
  std::size_t size;
};

template <class T> std::uintptr_t address_of(const T* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
inline std::byte* as_pointer(std::uintptr_t address) { return __builtin_bit_cast(std::byte*, address); }

/// Host addresses from `begin` up to `end`.
struct interval {
  std::uintptr_t begin = 0, end = 0;

  static interval at(std::uintptr_t address, std::size_t size) { return {address, address + size}; }
  static interval of(byte_range bytes) { return at(address_of(bytes.data), bytes.size); }

  std::size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
  bool overlaps(interval other) const { return begin < other.end && other.begin < end && !empty() && !other.empty(); }
  /// A pointer to the end belongs to the interval too.
  bool holds(std::uintptr_t address) const { return begin <= address && address <= end; }
  bool covers(interval other) const { return begin <= other.begin && other.end <= end; }
  /// The addresses that both have.
  interval within(interval other) const {
    const interval both{begin > other.begin ? begin : other.begin, end < other.end ? end : other.end};
    return both.begin < both.end ? both : interval{};
  }
  /// Grows to cover `other`, and whatever lies between the two.
  void include(interval other) {
    if (other.empty()) return;
    if (empty()) *this = other;
    if (other.begin < begin) begin = other.begin;
    if (other.end > end) end = other.end;
  }
  friend bool operator==(const interval&, const interval&) = default;
};

} // namespace ferry::detail
