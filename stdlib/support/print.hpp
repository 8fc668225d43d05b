// What `printf` becomes; see compiler/legalise/LowerPrints.cpp, and `print_header`.
#pragma once

#include "runtime/abi/descriptor.hpp"

#include <bit>

extern "C" {

/// The index of the first word, counted from the header; 0 if there is no room.
std::uint64_t ferry_support_print_reserve(ferry::detail::print_header* output, std::uint64_t words) {
  constexpr std::uint64_t header = sizeof *output / sizeof words;
  const std::uint32_t capacity = output->capacity;
  // The first test keeps the count from wrapping around.
  if (__atomic_load_n(&output->used, __ATOMIC_RELAXED) < capacity && words <= capacity) {
    const std::uint64_t first = __atomic_fetch_add(&output->used, static_cast<std::uint32_t>(words), __ATOMIC_RELAXED);
    if (first + words <= capacity) return header + first;
    if (first < capacity) reinterpret_cast<std::uint64_t*>(output)[header + first] = 0;
  }
  __atomic_fetch_add(&output->lost, 1, __ATOMIC_RELAXED);
  return 0;
}

std::uint64_t ferry_support_print_length(const char* text, std::uint64_t precision) {
  std::uint64_t length = 0;
  while (text && length < precision && text[length] != 0) ++length;
  return length;
}

void ferry_support_print_text(char* to, const char* from, std::uint64_t length) {
  for (std::uint64_t i = 0; i < length; ++i) to[i] = from[i];
}

/// The bits of the `double` of the same value.
std::uint64_t ferry_support_print_widen(float number) {
  const auto bits = std::bit_cast<std::uint32_t>(number);
  const std::uint64_t sign = std::uint64_t{bits >> 31} << 63, size = bits & 0x7fffffff;
  if (size == 0) return sign;
  if (size >= 0x7f800000) return sign | size << 29 | std::uint64_t{0x7ff} << 52;
  // A subnormal number moves up until its first bit stands where the implied one would.
  const int shift = size < 0x800000 ? __builtin_clz(static_cast<std::uint32_t>(size)) - 8 : 0;
  return sign | ((size << (29 + shift)) + (static_cast<std::uint64_t>(1023 - 127 - shift) << 52));
}

} // extern "C"
