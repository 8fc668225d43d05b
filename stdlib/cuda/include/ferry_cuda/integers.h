// CUDA's integer intrinsics, and its `min` and `max`.
#pragma once

#include <vector_types.h>

#define FERRY_CUDA_EXTREMES(R, A, B)                                                                                   \
  FERRY_CUDA_BOTH R min(A a, B b) { return R(a) < R(b) ? R(a) : R(b); }                                                \
  FERRY_CUDA_BOTH R max(A a, B b) { return R(a) < R(b) ? R(b) : R(a); }
#define FERRY_CUDA_ALL_EXTREMES(S, U)                                                                                  \
  FERRY_CUDA_EXTREMES(S, S, S) FERRY_CUDA_EXTREMES(U, U, U) FERRY_CUDA_EXTREMES(U, S, U) FERRY_CUDA_EXTREMES(U, U, S)
namespace ferry_cuda {
using u32 = unsigned;
using ulong = unsigned long;
using i64 = long long;
using u64 = unsigned long long;
} // namespace ferry_cuda
FERRY_CUDA_ALL_EXTREMES(int, ferry_cuda::u32)
FERRY_CUDA_ALL_EXTREMES(long, ferry_cuda::ulong)
FERRY_CUDA_ALL_EXTREMES(ferry_cuda::i64, ferry_cuda::u64)
#undef FERRY_CUDA_EXTREMES
#undef FERRY_CUDA_ALL_EXTREMES

FERRY_CUDA_BOTH unsigned umin(unsigned a, unsigned b) { return min(a, b); }
FERRY_CUDA_BOTH unsigned umax(unsigned a, unsigned b) { return max(a, b); }
FERRY_CUDA_BOTH long long llmin(long long a, long long b) { return min(a, b); }
FERRY_CUDA_BOTH long long llmax(long long a, long long b) { return max(a, b); }
FERRY_CUDA_BOTH unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
FERRY_CUDA_BOTH unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

namespace ferry_cuda {
__device__ u64 high_product(u64, u64) __asm__("ferry.builtin.mul_hi.i64.i64");
} // namespace ferry_cuda

FERRY_CUDA_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
FERRY_CUDA_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
FERRY_CUDA_DEVICE int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
FERRY_CUDA_DEVICE int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
FERRY_CUDA_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
FERRY_CUDA_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
FERRY_CUDA_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
FERRY_CUDA_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

FERRY_CUDA_DEVICE int __mul24(int a, int b) {
  return unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8);
}
FERRY_CUDA_DEVICE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
FERRY_CUDA_DEVICE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
FERRY_CUDA_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
FERRY_CUDA_DEVICE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return ferry_cuda::high_product(a, b);
}
FERRY_CUDA_DEVICE long long __mul64hi(long long a, long long b) {
  return __umul64hi(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0);
}
FERRY_CUDA_DEVICE int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
FERRY_CUDA_DEVICE int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
FERRY_CUDA_DEVICE unsigned __uhadd(unsigned a, unsigned b) { return ((unsigned long long)a + b) >> 1; }
FERRY_CUDA_DEVICE unsigned __urhadd(unsigned a, unsigned b) { return ((unsigned long long)a + b + 1) >> 1; }
FERRY_CUDA_DEVICE unsigned __sad(int a, int b, unsigned sum) { return unsigned(max(a, b)) - unsigned(min(a, b)) + sum; }
FERRY_CUDA_DEVICE unsigned __usad(unsigned a, unsigned b, unsigned sum) { return max(a, b) - min(a, b) + sum; }

FERRY_CUDA_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
  return ((unsigned long long)high << 32 | low) << min(by, 32U) >> 32;
}
FERRY_CUDA_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
  return ((unsigned long long)high << 32 | low) >> min(by, 32U);
}
FERRY_CUDA_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
  return __funnelshift_lc(low, high, by % 32);
}
FERRY_CUDA_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
  return __funnelshift_rc(low, high, by % 32);
}

FERRY_CUDA_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
  const unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned result = 0;
#pragma unroll
  for (unsigned n = 0; n < 4; ++n) {
    const unsigned chosen = (choices >> 4 * n) & 7;
    const unsigned byte = (bytes >> 8 * chosen) & 255;
    result |= byte << 8 * n;
  }
  return result;
}

/// The place of the `offset`th bit that is set, from `base` on or back.
FERRY_CUDA_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned at = base; at < 32; at += step)
    if ((mask >> at & 1) != 0 && (offset -= step) == 0) return at;
  return ~0U;
}

namespace ferry_cuda {
/// Part `n` of a word, as a number.
template <class Part> __device__ int part_of(unsigned word, unsigned n) { return Part(word >> 8 * sizeof(Part) * n); }

template <class Part, class Op> __device__ unsigned each_part(unsigned a, unsigned b, Op op) {
  constexpr unsigned bits = 8 * sizeof(Part);
  unsigned result = 0;
#pragma unroll
  for (unsigned n = 0; n < 32 / bits; ++n)
    result |= (unsigned(op(part_of<Part>(a, n), part_of<Part>(b, n))) & ((1U << bits) - 1)) << bits * n;
  return result;
}
template <class Part, class Op> __device__ unsigned sum_of_parts(unsigned a, unsigned b, Op op) {
  unsigned sum = 0;
#pragma unroll
  for (unsigned n = 0; n < 4 / sizeof(Part); ++n) sum += op(part_of<Part>(a, n), part_of<Part>(b, n));
  return sum;
}
template <class Part> __device__ int saturated(int x) {
  constexpr int count = 1 << 8 * sizeof(Part), least = Part(-1) < 0 ? -count / 2 : 0;
  return min(max(x, least), least + count - 1);
}
} // namespace ferry_cuda

// The functions over the bytes or the halves of a word. `x` and `y` are one part of each operand.
#define FERRY_CUDA_PARTS(name, way, Part, result)                                                                      \
  template <class = void> __device__ unsigned name(unsigned a, unsigned b) {                                           \
    return ferry_cuda::way<Part>(a, b, [](int x, int y) { return result; });                                           \
  }
// `sign` is s or u.
#define FERRY_CUDA_ORDERED_PARTS(sign, n, Part)                                                                        \
  FERRY_CUDA_PARTS(__vadd##sign##s##n, each_part, Part, ferry_cuda::saturated<Part>(x + y))                            \
  FERRY_CUDA_PARTS(__vsub##sign##s##n, each_part, Part, ferry_cuda::saturated<Part>(x - y))                            \
  FERRY_CUDA_PARTS(__vmin##sign##n, each_part, Part, min(x, y))                                                        \
  FERRY_CUDA_PARTS(__vmax##sign##n, each_part, Part, max(x, y))                                                        \
  FERRY_CUDA_PARTS(__vabsdiff##sign##n, each_part, Part, abs(x - y))                                                   \
  FERRY_CUDA_PARTS(__vsad##sign##n, sum_of_parts, Part, abs(x - y))                                                    \
  FERRY_CUDA_PARTS(__vsetlt##sign##n, each_part, Part, x < y)                                                          \
  FERRY_CUDA_PARTS(__vsetle##sign##n, each_part, Part, x <= y)                                                         \
  FERRY_CUDA_PARTS(__vsetgt##sign##n, each_part, Part, x > y)                                                          \
  FERRY_CUDA_PARTS(__vsetge##sign##n, each_part, Part, x >= y)                                                         \
  FERRY_CUDA_PARTS(__vcmplt##sign##n, each_part, Part, -int(x < y))                                                    \
  FERRY_CUDA_PARTS(__vcmple##sign##n, each_part, Part, -int(x <= y))                                                   \
  FERRY_CUDA_PARTS(__vcmpgt##sign##n, each_part, Part, -int(x > y))                                                    \
  FERRY_CUDA_PARTS(__vcmpge##sign##n, each_part, Part, -int(x >= y))
#define FERRY_CUDA_ALL_PARTS(n, Signed, Unsigned)                                                                      \
  FERRY_CUDA_ORDERED_PARTS(s, n, Signed)                                                                               \
  FERRY_CUDA_ORDERED_PARTS(u, n, Unsigned)                                                                             \
  FERRY_CUDA_PARTS(__vadd##n, each_part, Unsigned, x + y)                                                              \
  FERRY_CUDA_PARTS(__vsub##n, each_part, Unsigned, x - y)                                                              \
  FERRY_CUDA_PARTS(__vavgu##n, each_part, Unsigned, (x + y + 1) / 2)                                                   \
  FERRY_CUDA_PARTS(__vhaddu##n, each_part, Unsigned, (x + y) / 2)                                                      \
  FERRY_CUDA_PARTS(__vseteq##n, each_part, Unsigned, x == y)                                                           \
  FERRY_CUDA_PARTS(__vsetne##n, each_part, Unsigned, x != y)                                                           \
  template <class = void> __device__ unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(a, 0); }                   \
  template <class = void> __device__ unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }                        \
  template <class = void> __device__ unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }                    \
  FERRY_CUDA_PARTS(__vcmpeq##n, each_part, Unsigned, -int(x == y))                                                     \
  FERRY_CUDA_PARTS(__vcmpne##n, each_part, Unsigned, -int(x != y))
FERRY_CUDA_ALL_PARTS(2, short, unsigned short)
FERRY_CUDA_ALL_PARTS(4, signed char, unsigned char)
#undef FERRY_CUDA_PARTS
#undef FERRY_CUDA_ORDERED_PARTS
#undef FERRY_CUDA_ALL_PARTS

FERRY_CUDA_DEVICE int __dp4a(int a, int b, int sum) {
  return sum + ferry_cuda::sum_of_parts<signed char>(a, b, [](int x, int y) { return x * y; });
}
FERRY_CUDA_DEVICE unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  return sum + ferry_cuda::sum_of_parts<unsigned char>(a, b, [](int x, int y) { return x * y; });
}
FERRY_CUDA_DEVICE int __dp4a(char4 a, char4 b, int sum) { return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
FERRY_CUDA_DEVICE unsigned __dp4a(uchar4 a, uchar4 b, unsigned sum) {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

// Both halves of `a`, times the lower or the upper two bytes of `b`.
#define FERRY_CUDA_DOT(name, first, T, Half, Byte)                                                                     \
  FERRY_CUDA_DEVICE T name(T a, T b, T sum) {                                                                          \
    using ferry_cuda::part_of;                                                                                         \
    return sum + part_of<Half>(a, 0) * part_of<Byte>(b, first) + part_of<Half>(a, 1) * part_of<Byte>(b, first + 1);    \
  }
FERRY_CUDA_DOT(__dp2a_lo, 0, int, short, signed char)
FERRY_CUDA_DOT(__dp2a_hi, 2, int, short, signed char)
FERRY_CUDA_DOT(__dp2a_lo, 0, unsigned, unsigned short, unsigned char)
FERRY_CUDA_DOT(__dp2a_hi, 2, unsigned, unsigned short, unsigned char)
#undef FERRY_CUDA_DOT
