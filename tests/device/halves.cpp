// _Float16 and __bf16. Debian 12's run-time library cannot round to the second, so the test does that itself.
#include "test.hpp"

#include <bit>
#include <cmath>

// Without optimisation, the host's copy of a kernel names these two, though it never calls them.
void round_float_on_host() asm("__truncsfbf2");
void round_double_on_host() asm("__truncdfbf2");
void round_float_on_host() { std::abort(); }
void round_double_on_host() { std::abort(); }

namespace {

using u16 = std::uint16_t;

/// Devices differ in the bits of a NaN.
u64 bits_of(_Float16 x) { return std::isnan(static_cast<float>(x)) ? 1 << 16 : std::bit_cast<u16>(x); }

/// The nearest, and of two the even one, for a number whose magnitude is normal.
u16 nearest_bfloat(double x) {
  int exponent = 0;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(std::frexp(x, &exponent), 8)), -8);
  return std::bit_cast<u32>(static_cast<float>(std::ldexp(rounded, exponent))) >> 16;
}

double value_of(u16 bfloat) { return std::bit_cast<float>(u32{bfloat} << 16); }

} // namespace

TEST_CASE("arithmetic and conversions of _Float16 give the host's bits") {
  require_host_answers([](u64 x) {
    const auto a = std::bit_cast<_Float16>(static_cast<u16>(x)), b = std::bit_cast<_Float16>(static_cast<u16>(x >> 16));
    // Just above a tie, which rounding twice would miss.
    const double near_tie = 1 + 0x1p-11 + static_cast<double>(x >> 62) * 0x1p-40;
    const _Float16 results[] = {
        a + b, a * b, a / b, -a, a < b ? a : b, static_cast<_Float16>(near_tie), static_cast<_Float16>(x % 70000)};
    u64 hash = std::isfinite(static_cast<float>(a)) ? static_cast<u64>(static_cast<int>(a)) : 0;
    for (const _Float16 one : results) hash = hash * 65599 + bits_of(one);
    return hash;
  });
}

TEST_CASE("halves in captures, structs and containers") {
  struct pair {
    _Float16 low, high;
  };
  std::vector<pair> pairs;
  pairs.reserve(100);
  for (int i = 0; i < 100; ++i) pairs.push_back({static_cast<_Float16>(i), static_cast<_Float16>(2 * i)});
  const _Float16 scale = 0.5;
  const auto swapped = [&](pair p) { return pair{p.high * scale, p.low + scale}; };
  ferry::parallel_for(pairs.size(), [&](size_t i) { pairs[i] = swapped(pairs[i]); });
  for (int i = 0; i < 100; ++i) {
    REQUIRE(static_cast<double>(pairs[i].low) == i);
    REQUIRE(static_cast<double>(pairs[i].high) == i + 0.5);
  }
}

TEST_CASE("__bf16 is rounded to the nearest") {
  std::vector<double> in{1 + 0x1p-8, 1 + 0x3p-8, 1 + 0x1p-8 + 0x1p-40, -3.14159};
  for (const u32 bits : sample_values<u32>(60)) in.push_back(bits / 1024.0 + 1);
  std::vector<u16> narrowed(in.size()), squares(in.size());
  ferry::parallel_for(in.size(), [&](size_t i) {
    if (!ferry::on_device()) return;
    const auto x = static_cast<__bf16>(in[i]);
    narrowed[i] = std::bit_cast<u16>(x);
    squares[i] = std::bit_cast<u16>(static_cast<__bf16>(x * x));
  });
  for (size_t i = 0; i < in.size(); ++i) {
    REQUIRE(narrowed[i] == nearest_bfloat(in[i]));
    REQUIRE(squares[i] == nearest_bfloat(value_of(narrowed[i]) * value_of(narrowed[i])));
  }
}
