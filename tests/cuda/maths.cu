// Intrinsics, the maths library, and the types of 16 bits. The operands are arguments, so that no compiler folds them.
#include "check.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>

/// Each of a kernel's answers, beside what it should be.
struct answer {
  double found, wanted;
  int line;
};
#define ANSWER(found, wanted) (*out++ = answer{static_cast<double>(found), static_cast<double>(wanted), __LINE__})

template <class... Operands>
void compare(void (*kernel)(answer*, Operands...), double tolerance, Operands... operands) {
  const array<answer> out(64);
  kernel<<<1, 1>>>(out, operands...);
  const std::vector<answer> all = out.read();
  CHECK(all[0].line != 0);
  for (const answer& one : all) {
    const bool holds = one.found == one.wanted || std::abs(one.found - one.wanted) <= tolerance * std::abs(one.wanted);
    if (!holds) std::printf("%.17g, not %.17g\n", one.found, one.wanted);
    check(holds, "the answer", __FILE__, one.line);
  }
}

__global__ void integers(answer* out, unsigned bits, int minus_two) {
  ANSWER(__popc(bits) + 100 * __clz(bits) + 10000 * __ffs(bits), 40313);
  ANSWER(__clz(minus_two + 2) + __ffs(minus_two + 2), 32);
  ANSWER(__brev(bits), 0x1e6a2c48);
  ANSWER(__byte_perm(bits, 0xaabbccdd, 0x7051), 0xaa78cc56);
  ANSWER(__funnelshift_l(bits, 1, 36), 0x11);
  ANSWER(__funnelshift_rc(bits, 7, 40), 7);
  ANSWER(__mul24(bits, minus_two), -2 * 0x345678);
  ANSWER(__umulhi(bits, 256), 0x12);
  ANSWER(__mul64hi(minus_two, 3), -1);
  ANSWER(__umul64hi(minus_two, 3), 2);
  ANSWER(__sad(minus_two, 5, 1) + __rhadd(minus_two, 7), 11);
  ANSWER(__dp4a(static_cast<int>(bits), minus_two, 1), 1 - 0x12 - 0x34 - 0x56 - 2 * 0x78);
  ANSWER(__vaddus4(bits, 0xf0f00101), 0xffff5779);
  ANSWER(__vmaxs2(bits, 0x7000ffff), 0x70005678);
  ANSWER(__fns(bits, 0, 2), 4);
  ANSWER(min(minus_two, 3U) + max(minus_two, -5), 1);
}

__global__ void roundings(answer* out, float third, float huge) {
  ANSWER(__fadd_ru(1, third * 1e-20F), 1 + 0x1p-23);
  ANSWER(__fsub_rz(1, third * 1e-20F), 1 - 0x1p-24);
  ANSWER(__fadd_rd(huge, huge), 0x1.fffffep127);
  ANSWER(__fadd_rn(__fmul_rn(third, 3), -1), 0);
  ANSWER(__fmaf_rn(third, 3, -1), 0x1p-25);
  ANSWER(__fmul_ru(third, 3), 1 + 0x1p-23);
  ANSWER(__fmaf_rd(third, -3, 0), -1 - 0x1p-23);
  ANSWER(__fdiv_rd(1, third), 3 - 0x1p-22);
  ANSWER(__dsqrt_ru(third) - __dsqrt_rd(third), 0x1p-53);
  ANSWER(__double2float_rz(third - 1e-12), third - 0x1p-25);
  ANSWER(__float2int_rn(7 * third) + 10 * __float2int_ru(third) + 100 * __float2int_rd(-third), -88);
  ANSWER(__float2int_rz(huge), 0x7fffffff);
  ANSWER(__float2uint_rn(-huge), 0);
  ANSWER(__int2float_ru(__float_as_int(third)), 0x3eaaaac0);
  ANSWER(__hiloint2double(__double2hiint(third), __double2loint(third)), third);
  ANSWER(__saturatef(huge) + __saturatef(-third), 1);
}

template <class T> __global__ void functions(answer* out, T x) {
  ANSWER(rsqrt(x), 2);
  ANSWER(sinpi(x) * cospi(x), 0.5);
  ANSWER(erfinv(x), 0.22531205501217810);
  ANSWER(erfcinv(x / 1000000), 3.647045573190583);
  ANSWER(normcdf(x), 0.59870632568292372);
  ANSWER(normcdfinv(x), -0.67448975019608174);
  ANSWER(erfcx(40 * x), 0.056140992743822586);
  ANSWER(pow(x, T(1.5)) + exp2(-4 * x) + fabs(-x) + floor(x) + std::sqrt(x), 1.375);
  int exponent = 0;
  T sine = 0, cosine = 0;
  sincos(x, &sine, &cosine);
  ANSWER(frexp(3 * x, &exponent) + sine * sine + cosine * cosine, 1.75);
}

__global__ void fast_functions(answer* out, float x) {
  ANSWER(__expf(x) * __logf(x), -1.7800371946);
  ANSWER(__powf(x, 3) + __log2f(x), -1.984375);
  ANSWER(__fdividef(__sinf(x), __cosf(x)), 0.2553419212);
}

__global__ void narrow(answer* out, float third) {
  const __half h = third;
  const __half2 pair = __floats2half2_rn(third, -2);
  ANSWER(__half_as_ushort(h), 0x3555);
  ANSWER(__half_as_ushort(__float2half_ru(third)), 0x3556);
  ANSWER(__half_as_ushort(__float2half_rz(third * 1e6F)), 0x7bff);
  ANSWER(__half2float(h * h + __half(1.F)), 1 + 114 * 0x1p-10);
  ANSWER(__half2float(__hfma(h, __half(3.F), __half(-1.F))), -0x1p-12);
  ANSWER(__high2float(__hmul2(pair, pair)) + __low2float(__lowhigh2highlow(pair)), 2);
  ANSWER(__half2int_rd(-h) + __hlt(h, __half(1.F)) + __hisinf(hrcp(h - h)), 1);
  ANSWER(__half2float(__double2half(1 + 0x1p-11 + third * 1e-12)), 1 + 0x1p-10);
  const __nv_bfloat16 b = third;
  ANSWER(__bfloat16_as_ushort(b), 0x3eab);
  ANSWER(__bfloat162float(__hadd2(__bfloat162bfloat162(b), __float2bfloat162_rn(64)).y), 64.5);
}

__global__ void add_halves(__half* sums) {
  const __half2 one = __shfl_xor_sync(~0U, __floats2half2_rn(1, threadIdx.x % 2), 1);
  atomicAdd(sums + 1, one.x);
  atomicAdd(reinterpret_cast<__half2*>(sums) + 1, one);
}

__global__ void try_edges(unsigned* out, unsigned width, float huge, float nan) {
  const unsigned results[] = {
      (1U << width) - 1,    ~0U >> width,    unsigned(-8 >> width), unsigned(int(huge)),
      unsigned(int(-huge)), unsigned(-huge), unsigned(int(nan)),    unsigned(static_cast<long long>(huge) >> 32)};
  memcpy(out, results, sizeof results);
}

/// C++ leaves these undefined, and NVIDIA's GPUs do not.
void test_edges() {
  const array<unsigned> out(8);
  try_edges<<<1, 1>>>(out, 32, 1e20F, NAN);
  CHECK(out.read() == std::vector<unsigned>{~0U, 0, ~0U, 0x7fffffff, 0x80000000, 0, 0, 0x7fffffff});
}

__global__ void use_rarer_functions(int* out) {
  __shared__ volatile half kept[2];
  half counted = 1;
  kept[0] = counted++;
  kept[1] = counted;
  const float sides[] = {3, 4, 12};
  out[0] = __half2_raw(half2(const_cast<half&>(kept[0]), counted)).x;
  out[1] = __dp2a_hi(0x0002ffff, 0x03040000, 10) + int(normf(3, sides) + 0.5F);
  out[2] = __vsetgtu4(0x01ff0203, 0x02010202) + __vabs2(0xfffe0003);
}

void test_rarer_functions() {
  const array<int> out(3);
  use_rarer_functions<<<1, 1>>>(out);
  CHECK(out.read() == std::vector{0x3c00, 25, 0x00030004});
}

int main() {
  test_edges();
  test_rarer_functions();
  compare(integers, 0, 0x12345678U, -2);
  compare(roundings, 0, 1.F / 3, 3e38F);
  compare(functions<float>, 2e-6, 0.25F);
  compare(functions<double>, 4e-15, 0.25);
  compare(fast_functions, 1e-5, 0.25F);
  compare(narrow, 0, 1.F / 3);
  const array<__half> sums(std::vector<__half>(4, 0.F));
  add_halves<<<2, 32>>>(sums);
  const std::vector<__half> found = sums.read();
  CHECK(std::vector<float>(found.begin(), found.end()) == std::vector<float>{0, 64, 64, 32});
  return finish();
}
