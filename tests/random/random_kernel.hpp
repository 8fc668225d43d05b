// What the kernels from generate-kernels use, and their comparison with the host. Every helper is defined for all
// arguments.
#pragma once

#include <ferry/ferry.hpp>

#include <cstdio>
#include <cstring>
#include <random>

using u8 = std::uint8_t;
using i8 = std::int8_t;
using u16 = std::uint16_t;
using i16 = std::int16_t;
using u32 = std::uint32_t;
using i32 = std::int32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
using u128 = unsigned __int128;
using i128 = __int128;
using any_i16 [[gnu::may_alias]] = i16;

template <class T>
using wrapping = std::conditional_t<sizeof(T) <= 4, u32, std::conditional_t<sizeof(T) == 8, u64, u128>>;
template <class T> constexpr unsigned bits = 8 * sizeof(T);

template <class T> T add(T a, T b) { return wrapping<T>(a) + wrapping<T>(b); }
template <class T> T subtract(T a, T b) { return wrapping<T>(a) - wrapping<T>(b); }
template <class T> T multiply(T a, T b) { return wrapping<T>(a) * wrapping<T>(b); }
template <class T> T divide(T a, T b) { return b == 0 || b == T(-1) ? a : a / b; }
template <class T> T modulo(T a, T b) { return b == 0 || b == T(-1) ? a : a % b; }
template <class T> T both(T a, T b) { return a & b; }
template <class T> T either(T a, T b) { return a | b; }
template <class T> T differ(T a, T b) { return a ^ b; }
template <class T> T left(T a, T b) { return wrapping<T>(a) << u32(b) % bits<T>; }
template <class T> T right(T a, T b) { return a >> u32(b) % bits<T>; }
template <class T> T least(T a, T b) { return std::min(a, b); }
template <class T> T distance(T a, T b) { return a < b ? subtract(b, a) : subtract(a, b); }
template <class T> T order(T a, T b) { return (a > b) - (a < b); }
template <class T> T rotate(T a, T b) {
  return std::rotl(wrapping<std::conditional_t<sizeof(T) < 8, u32, u64>>(a), u8(b));
}
template <class T> T count(T a, T b) {
  return std::popcount(u64(a)) + std::countl_zero(u32(b)) * std::countr_zero(u16(a));
}
template <class T> T swapped(T a, T b) { return __builtin_bswap64(u64(a)) ^ __builtin_bswap16(u16(b)); }
template <class T> T saturated(T a, T b) {
  return __builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat(a, b);
}
template <class T> T checked(T a, T b) {
  T sum = 0, product = 0;
  return __builtin_add_overflow(a, b, &sum) ? a : __builtin_mul_overflow(a, b, &product) ? sum : product;
}
template <class T> T real(T a, T b) {
#pragma clang fp contract(off)
  return i64(static_cast<float>(i16(a)) * 0.37F + static_cast<double>(i32(b)) / 7) ^
         std::bit_cast<u32>(static_cast<float>(u64(a)));
}

struct __attribute__((packed)) packed {
  u8 tag;
  u32 middle;
  i64 wide : 43;
  u16 narrow : 5;
};
struct record {
  i16 small;
  u32 cells[8];
  i32 field : 11;
  u64 rest : 37;
  packed inner;
};
struct alignas(64) aligned {
  u64 first;
  i8 second;
};
union overlay {
  u8 bytes[32];
  u16 halves[16];
  u32 words[8];
  u64 doubles[4];
};

inline constexpr u32 table[8] = {2, 0x80000000, 5, 77777, 0xffffffff, 13, 0, 19};

inline u64 mix(u64 hash, u128 value) {
  return (hash ^ u64(value) ^ u64(value >> 64) * 3) * 0x9e3779b97f4a7c15 + (hash >> 29);
}
inline u64 pattern(double value) { return std::bit_cast<u64>(value); }
inline u64 mix(u64 hash, const record& r) {
  for (const u32 cell : r.cells) hash = mix(hash, cell);
  return mix(hash, r.small + r.field * 3 + r.rest * 5 + r.inner.tag + r.inner.middle + u64(r.inner.wide) * 7 +
                       r.inner.narrow);
}
inline record turned(record r, u32 by) {
  std::swap(r.cells[by % 8], r.cells[by / 8 % 8]);
  r.inner.wide ^= r.small;
  return r;
}
inline u64 recurse(u64 x, u32 depth) {
  return depth == 0 ? x : recurse(x * 3 + 1, depth - 1) ^ (x & 1 ? recurse(x >> 1, depth / 2) : 7);
}

/// Each counter has one operation, so the order of the items does not matter.
struct counters {
  u32 sum, toggles;
  u64 wide_sum;
  i32 most;
  u16 narrow_sum;
  u8 flags, unused;
  bool operator==(const counters&) const = default;
};

/// `kernel(x, in, own, shared)` may read `words` of `in`, use as many of `own`, and update `shared` atomically.
template <std::size_t words = 8, class Kernel>
bool agrees_with_host(unsigned seed, Kernel kernel, const ferry::options& settings = {}) {
  constexpr std::size_t items = 40;
  std::mt19937_64 random(seed);
  std::vector<u64> x{0, ~u64{0}, u64{1} << 63, 0x7fffffff};
  while (x.size() < items) x.push_back(random() >> x.size() % 4 * 19);
  std::vector<u32> in(words * items);
  for (u32& word : in) word = static_cast<u32>(random());
  std::vector<u32> own = in, expected_own = in;
  std::vector<u64> expected = x;
  counters shared{}, expected_shared{};
  for (std::size_t i = 0; i < items; ++i)
    expected[i] = kernel(x[i], &in[words * i], &expected_own[words * i], expected_shared) + 1;
  ferry::parallel_for(
      items, settings,
      [kernel, x = std::span(x), in = std::span<const u32>(in), own = std::span(own), &shared](std::size_t i) {
        x[i] = kernel(x[i], &in[words * i], &own[words * i], shared) + ferry::on_device();
      });
  const bool agrees = x == expected && own == expected_own && shared == expected_shared;
  if (!agrees) std::printf("seed %u DIFFERS from the host\n", seed);
  return agrees;
}

/// A CPU driver fills a vector's lanes with a group's items, but with a loop's turns if the group is too small.
template <class Kernel> bool loop_agrees_with_host(unsigned seed, Kernel kernel) {
  return agrees_with_host<512>(seed, kernel) && agrees_with_host<512>(seed, kernel, {.group_size = 1});
}

inline int run_all(std::initializer_list<bool (*)()> kernels) {
  std::size_t agreed = 0;
  for (const auto kernel : kernels) try {
      agreed += kernel();
    } catch (const ferry::error& problem) {
      std::printf("%s\n", problem.what());
    }
  const ferry::device device = ferry::default_device();
  std::printf("%zu of %zu kernels agree with the host on %s, from %s\n", agreed, kernels.size(), device.name().c_str(),
              to_string(device.image()));
  return agreed == kernels.size() ? 0 : 1;
}
