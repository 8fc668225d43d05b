// Arithmetic and conversions that name their rounding, and casts that keep the bits. OpenCL only rounds to nearest, so
// each of the others finds the sign of that result's error, and takes a step if it must.
#pragma once

#include <ferry_cuda/conversions.h>

namespace ferry_cuda {

#define FERRY_CUDA_UNFUSED _Pragma("clang fp contract(off)")

template <class T> __device__ T error_of_sum(T a, T b, T sum) {
  FERRY_CUDA_UNFUSED

  if (std::isinf(sum)) return std::isfinite(a) && std::isfinite(b) ? -sum : 0;
  return std::fabs(a) < std::fabs(b) ? a - (sum - b) : b - (sum - a);
}
template <rounding Mode, class T> __device__ T sum(T a, T b) {
  FERRY_CUDA_UNFUSED

  // An exact 0 is negative when rounding down.
  if (Mode == rounding::rd) return -sum<rounding::ru>(-a, -b);
  return directed<Mode>(a + b, error_of_sum(a, b, a + b));
}
template <rounding Mode, class T> __device__ T product(T a, T b) {
  FERRY_CUDA_UNFUSED
  return directed<Mode>(a * b, std::fma(a, b, -(a * b)));
}
template <rounding Mode, class T> __device__ T quotient(T a, T b) {
  const T nearest = a / b, rest = std::fma(-nearest, b, a);
  return directed<Mode>(nearest, b < 0 ? -rest : rest);
}
template <rounding Mode, class T> __device__ T root(T x) {
  const T nearest = std::sqrt(x);
  return directed<Mode>(nearest, std::fma(-nearest, nearest, x));
}
/// The error is Boldo and Muller's.
template <rounding Mode, class T> __device__ T fused(T a, T b, T c) {
  FERRY_CUDA_UNFUSED

  const T nearest = std::fma(a, b, c), high = a * b, low = std::fma(a, b, -high);
  const T inner = c + low, outer = high + inner;
  return directed<Mode>(nearest, outer - nearest + error_of_sum(high, inner, outer) + error_of_sum(c, low, inner));
}

#undef FERRY_CUDA_UNFUSED

} // namespace ferry_cuda

#define FERRY_CUDA_ARITHMETIC(T, t, mode)                                                                              \
  FERRY_CUDA_DEVICE T __##t##add_##mode(T a, T b) { return ferry_cuda::sum<ferry_cuda::rounding::mode>(a, b); }        \
  FERRY_CUDA_DEVICE T __##t##sub_##mode(T a, T b) { return ferry_cuda::sum<ferry_cuda::rounding::mode>(a, -b); }       \
  FERRY_CUDA_DEVICE T __##t##mul_##mode(T a, T b) { return ferry_cuda::product<ferry_cuda::rounding::mode>(a, b); }    \
  FERRY_CUDA_DEVICE T __##t##div_##mode(T a, T b) { return ferry_cuda::quotient<ferry_cuda::rounding::mode>(a, b); }   \
  FERRY_CUDA_DEVICE T __##t##rcp_##mode(T x) { return ferry_cuda::quotient<ferry_cuda::rounding::mode>(T(1), x); }     \
  FERRY_CUDA_DEVICE T __##t##sqrt_##mode(T x) { return ferry_cuda::root<ferry_cuda::rounding::mode>(x); }
#define FERRY_CUDA_CONVERSIONS(T, Integer, name, mode)                                                                 \
  FERRY_CUDA_DEVICE Integer __##T##2##name##_##mode(T x) {                                                             \
    return ferry_cuda::to_integer<Integer, ferry_cuda::rounding::mode>(x);                                             \
  }                                                                                                                    \
  FERRY_CUDA_DEVICE T __##name##2##T##_##mode(Integer x) {                                                             \
    return ferry_cuda::from_integer<T, ferry_cuda::rounding::mode>(x);                                                 \
  }
#define FERRY_CUDA_REAL(T, t, mode)                                                                                    \
  FERRY_CUDA_ARITHMETIC(T, t, mode)                                                                                    \
  FERRY_CUDA_CONVERSIONS(T, int, int, mode)                                                                            \
  FERRY_CUDA_CONVERSIONS(T, unsigned, uint, mode)                                                                      \
  FERRY_CUDA_CONVERSIONS(T, long long, ll, mode)                                                                       \
  FERRY_CUDA_CONVERSIONS(T, unsigned long long, ull, mode)
#define FERRY_CUDA_ROUNDING(mode)                                                                                      \
  FERRY_CUDA_REAL(float, f, mode)                                                                                      \
  FERRY_CUDA_REAL(double, d, mode)                                                                                     \
  FERRY_CUDA_DEVICE float __fmaf_##mode(float a, float b, float c) {                                                   \
    return ferry_cuda::fused<ferry_cuda::rounding::mode>(a, b, c);                                                     \
  }                                                                                                                    \
  FERRY_CUDA_DEVICE double __fma_##mode(double a, double b, double c) {                                                \
    return ferry_cuda::fused<ferry_cuda::rounding::mode>(a, b, c);                                                     \
  }                                                                                                                    \
  FERRY_CUDA_DEVICE float __double2float_##mode(double x) {                                                            \
    return ferry_cuda::directed<ferry_cuda::rounding::mode>(float(x), x - float(x));                                   \
  }
FERRY_CUDA_ROUNDING(rn)
FERRY_CUDA_ROUNDING(rz)
FERRY_CUDA_ROUNDING(ru)
FERRY_CUDA_ROUNDING(rd)
#undef FERRY_CUDA_ARITHMETIC
#undef FERRY_CUDA_CONVERSIONS
#undef FERRY_CUDA_REAL
#undef FERRY_CUDA_ROUNDING

FERRY_CUDA_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
FERRY_CUDA_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
FERRY_CUDA_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
FERRY_CUDA_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
FERRY_CUDA_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
FERRY_CUDA_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
FERRY_CUDA_DEVICE int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
FERRY_CUDA_DEVICE int __double2loint(double x) { return int(__double_as_longlong(x)); }
FERRY_CUDA_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | unsigned(low));
}
