// Rounding to 16-bit floating point; see compiler/legalise/WidenHalves.cpp.
#pragma once

#include <bit>
#include <cstdint>

extern "C" {

/// Rounds towards zero, and sets the last bit if that is inexact. A second rounding then gives what one would have.
float ferry_support_round_to_odd(double number) {
  const auto nearest = static_cast<float>(number);
  const double size = __builtin_fabs(number), rounded_size = __builtin_fabs(static_cast<double>(nearest));
  const std::uint32_t towards_zero = std::bit_cast<std::uint32_t>(nearest) - (rounded_size > size);
  return std::bit_cast<float>(towards_zero | (rounded_size > size || rounded_size < size));
}

/// To the nearest, and a tie to the even one.
std::uint16_t ferry_support_to_bfloat(float number) {
  constexpr std::uint32_t infinity = 0x7f800000, quiet = 0x40;
  const auto bits = std::bit_cast<std::uint32_t>(number);
  if ((bits & 0x7fffffff) > infinity) return bits >> 16 | quiet;
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

} // extern "C"
