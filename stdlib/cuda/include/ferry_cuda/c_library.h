// The parts of the C library that kernels may call. The compiler knows them by name, as it does in any kernel.
#pragma once

#include <host_defines.h>

#include <stddef.h>

// `T` is the type, and `f` the C library's suffix for it.
#define FERRY_CUDA_REAL_FUNCTIONS(T, f)                                                                                \
  __device__ T acos##f(T), acosh##f(T), asin##f(T), asinh##f(T), atan##f(T), atanh##f(T), cbrt##f(T), ceil##f(T),      \
      cos##f(T), cosh##f(T), erf##f(T), erfc##f(T), exp##f(T), exp10##f(T), exp2##f(T), expm1##f(T), fabs##f(T),       \
      floor##f(T), lgamma##f(T), log##f(T), log10##f(T), log1p##f(T), log2##f(T), logb##f(T), nearbyint##f(T),         \
      rint##f(T), round##f(T), sin##f(T), sinh##f(T), sqrt##f(T), tan##f(T), tanh##f(T), tgamma##f(T), trunc##f(T);    \
  __device__ T atan2##f(T, T), copysign##f(T, T), fdim##f(T, T), fmax##f(T, T), fmin##f(T, T), fmod##f(T, T),          \
      hypot##f(T, T), nextafter##f(T, T), pow##f(T, T), remainder##f(T, T);                                            \
  __device__ T fma##f(T, T, T), frexp##f(T, int*), ldexp##f(T, int), modf##f(T, T*), nan##f(const char*),              \
      remquo##f(T, T, int*), scalbn##f(T, int), scalbln##f(T, long);                                                   \
  __device__ int ilogb##f(T);                                                                                          \
  __device__ long lrint##f(T), lround##f(T);                                                                           \
  __device__ long long llrint##f(T), llround##f(T);                                                                    \
  __device__ void sincos##f(T, T*, T*);

extern "C" {
FERRY_CUDA_REAL_FUNCTIONS(float, f)
FERRY_CUDA_REAL_FUNCTIONS(double, )
#undef FERRY_CUDA_REAL_FUNCTIONS

__device__ int abs(int);
__device__ long labs(long);
__device__ long long llabs(long long);
__device__ void* memcpy(void*, const void*, size_t);
__device__ void* memset(void*, int, size_t);
__device__ int printf(const char*, ...);
__device__ __attribute__((noreturn)) void __assert_fail(const char*, const char*, unsigned, const char*);

// threads.h defines these.
inline __device__ void* malloc(size_t);
inline __device__ void free(void*);
inline __device__ long clock();
}

// The C++ library's other overloads are constexpr, which makes them the device's too.
FERRY_CUDA_DEVICE long abs(long x) { return labs(x); }
FERRY_CUDA_DEVICE long long abs(long long x) { return llabs(x); }
FERRY_CUDA_DEVICE float frexp(float x, int* exponent) { return frexpf(x, exponent); }
FERRY_CUDA_DEVICE float modf(float x, float* whole) { return modff(x, whole); }
FERRY_CUDA_DEVICE float remquo(float x, float y, int* quotient) { return remquof(x, y, quotient); }
FERRY_CUDA_DEVICE void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
FERRY_CUDA_DEVICE float exp10(float x) { return exp10f(x); }
