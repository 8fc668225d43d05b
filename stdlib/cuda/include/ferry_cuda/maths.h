// The maths that CUDA has and C lacks, and its fast intrinsics.
#pragma once

#include <host_defines.h>

#include <math.h>

namespace ferry_cuda {

// OpenCL's own functions; see `callBuiltin` in the compiler.
#define FERRY_CUDA_BUILTIN(name)                                                                                       \
  __device__ float name(float) __asm__("ferry.builtin." #name ".f32");                                                 \
  __device__ double name(double) __asm__("ferry.builtin." #name ".f64");
FERRY_CUDA_BUILTIN(rsqrt)
FERRY_CUDA_BUILTIN(sinpi)
FERRY_CUDA_BUILTIN(cospi)
#undef FERRY_CUDA_BUILTIN
#define FERRY_CUDA_FAST(name) __device__ float fast_##name(float) __asm__("ferry.builtin.fast_" #name ".f32");
FERRY_CUDA_FAST(exp)
FERRY_CUDA_FAST(exp10)
FERRY_CUDA_FAST(log)
FERRY_CUDA_FAST(log2)
FERRY_CUDA_FAST(log10)
FERRY_CUDA_FAST(sin)
FERRY_CUDA_FAST(cos)
#undef FERRY_CUDA_FAST
__device__ float fast_pow(float, float) __asm__("ferry.builtin.fast_pow.f32.f32");
__device__ float fast_divide(float, float) __asm__("ferry.builtin.fast_divide.f32.f32");

constexpr double pi = 3.141592653589793, root_of_two = 1.4142135623730951, root_of_pi = 1.772453850905516;

template <class T> __host__ T rsqrt(T x) { return 1 / std::sqrt(x); }
template <class T> __host__ T sinpi(T x) { return T(std::sin(3.14159265358979323846L * std::remainder(x, T(2)))); }
template <class T> __host__ T cospi(T x) { return ferry_cuda::sinpi(T(0.5) - std::fabs(std::remainder(x, T(2)))); }

/// exp(x^2) erfc(x). Where the second factor would vanish, Laplace's continued fraction has converged.
template <class T> __host__ __device__ T scaled_erfc(T x) {
  if (x < 5) {
    const T square = x * x, power = std::exp(square);
    return std::erfc(x) * (std::isinf(power) ? power : std::fma(power, std::fma(x, x, -square), power));
  }
  T fraction = x;
  for (int n = sizeof(T) == 4 ? 8 : 24; n != 0; --n) fraction = x + T(0.5) * T(n) / fraction;
  return 1 / (T(root_of_pi) * fraction);
}

/// The x >= 0 with erf(x) = `inside` and erfc(x) = `outside`. The smaller of the two is exact.
template <class T> __host__ __device__ T invert_erf(T inside, T outside) {
  if (!(outside > 0)) return outside == 0 ? T(INFINITY) : T(NAN);
  // Winitzki's approximation, to two parts in a thousand. Each of Halley's steps then triples the digits.
  const T logarithm = inside < T(0.5) ? std::log1p(-inside * inside) : std::log(outside * (2 - outside));
  const T centre = T(2 / (pi * 0.147)) + logarithm / 2, rest = -logarithm / T(0.147),
          root = std::sqrt(centre * centre + rest);
  T x = inside < T(1e-4) ? inside * T(root_of_pi / 2) : std::sqrt(centre > 0 ? rest / (root + centre) : root - centre);
  for (int n = sizeof(T) == 4 ? 2 : 3; n != 0; --n) {
    const T error = inside < T(0.5) ? std::erf(x) - inside : outside - std::erfc(x), half = std::exp(x * x / 2);
    const T step = error * half * half * T(root_of_pi / 2);
    x -= step / (1 + x * step);
  }
  return x;
}
template <class T> __host__ __device__ T inverse_erf(T y) {
  return std::copysign(invert_erf(std::fabs(y), 1 - std::fabs(y)), y);
}
template <class T> __host__ __device__ T inverse_erfc(T y) {
  return y <= 1 ? invert_erf(1 - y, y) : -invert_erf(y - 1, 2 - y);
}

template <class T> __host__ __device__ T length_of(int count, const T* parts) {
  T length = 0;
  for (int i = 0; i < count; ++i) length = std::hypot(length, parts[i]);
  return length;
}

} // namespace ferry_cuda

// They are templates so that a C library or a program that has its own wins.
#define FERRY_CUDA_REAL(name, parameters, ...)                                                                         \
  template <class = void> __host__ __device__ float name##f parameters(float) {                                        \
    using T [[maybe_unused]] = float;                                                                                  \
    __VA_ARGS__;                                                                                                       \
  }                                                                                                                    \
  template <class = void> __host__ __device__ float name parameters(float) {                                           \
    using T [[maybe_unused]] = float;                                                                                  \
    __VA_ARGS__;                                                                                                       \
  }                                                                                                                    \
  template <class = void> __host__ __device__ double name parameters(double) {                                         \
    using T [[maybe_unused]] = double;                                                                                 \
    __VA_ARGS__;                                                                                                       \
  }
#define FERRY_CUDA_1(T) (T x)
#define FERRY_CUDA_2(T) (T x, T y)
#define FERRY_CUDA_3(T) (T x, T y, T z)
#define FERRY_CUDA_4(T) (T x, T y, T z, T w)
FERRY_CUDA_REAL(rsqrt, FERRY_CUDA_1, return ferry_cuda::rsqrt(x))
FERRY_CUDA_REAL(rcbrt, FERRY_CUDA_1, return 1 / std::cbrt(x))
FERRY_CUDA_REAL(sinpi, FERRY_CUDA_1, return ferry_cuda::sinpi(x))
FERRY_CUDA_REAL(cospi, FERRY_CUDA_1, return ferry_cuda::cospi(x))
FERRY_CUDA_REAL(erfcx, FERRY_CUDA_1, return ferry_cuda::scaled_erfc(x))
FERRY_CUDA_REAL(erfinv, FERRY_CUDA_1, return ferry_cuda::inverse_erf(x))
FERRY_CUDA_REAL(erfcinv, FERRY_CUDA_1, return ferry_cuda::inverse_erfc(x))
FERRY_CUDA_REAL(normcdf, FERRY_CUDA_1, return std::erfc(x * T(-1 / ferry_cuda::root_of_two)) / 2)
FERRY_CUDA_REAL(normcdfinv, FERRY_CUDA_1, return T(-ferry_cuda::root_of_two) * ferry_cuda::inverse_erfc(2 * x))
FERRY_CUDA_REAL(rhypot, FERRY_CUDA_2, return 1 / std::hypot(x, y))
FERRY_CUDA_REAL(norm3d, FERRY_CUDA_3, return std::hypot(std::hypot(x, y), z))
FERRY_CUDA_REAL(rnorm3d, FERRY_CUDA_3, return 1 / std::hypot(std::hypot(x, y), z))
FERRY_CUDA_REAL(norm4d, FERRY_CUDA_4, return std::hypot(std::hypot(x, y), std::hypot(z, w)))
FERRY_CUDA_REAL(rnorm4d, FERRY_CUDA_4, return 1 / std::hypot(std::hypot(x, y), std::hypot(z, w)))
#undef FERRY_CUDA_REAL
#undef FERRY_CUDA_1
#undef FERRY_CUDA_2
#undef FERRY_CUDA_3
#undef FERRY_CUDA_4

FERRY_CUDA_DEVICE float normf(int count, const float* parts) { return ferry_cuda::length_of(count, parts); }
FERRY_CUDA_DEVICE double norm(int count, const double* parts) { return ferry_cuda::length_of(count, parts); }
FERRY_CUDA_DEVICE float rnormf(int count, const float* parts) { return 1 / normf(count, parts); }
FERRY_CUDA_DEVICE double rnorm(int count, const double* parts) { return 1 / norm(count, parts); }

FERRY_CUDA_BOTH void sincospif(float x, float* sine, float* cosine) {
  *sine = ferry_cuda::sinpi(x), *cosine = ferry_cuda::cospi(x);
}
FERRY_CUDA_BOTH void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }
FERRY_CUDA_BOTH void sincospi(double x, double* sine, double* cosine) {
  *sine = ferry_cuda::sinpi(x), *cosine = ferry_cuda::cospi(x);
}

#define FERRY_CUDA_EXTREMES(R, A, B)                                                                                   \
  FERRY_CUDA_BOTH R min(A a, B b) { return std::fmin(R(a), R(b)); }                                                    \
  FERRY_CUDA_BOTH R max(A a, B b) { return std::fmax(R(a), R(b)); }
FERRY_CUDA_EXTREMES(float, float, float)
FERRY_CUDA_EXTREMES(double, double, double)
FERRY_CUDA_EXTREMES(double, float, double)
FERRY_CUDA_EXTREMES(double, double, float)
#undef FERRY_CUDA_EXTREMES

// glibc declares the host's functions of some of these names.
FERRY_CUDA_DEVICE float __expf(float x) { return ferry_cuda::fast_exp(x); }
FERRY_CUDA_DEVICE float __exp10f(float x) { return ferry_cuda::fast_exp10(x); }
FERRY_CUDA_DEVICE float __logf(float x) { return ferry_cuda::fast_log(x); }
FERRY_CUDA_DEVICE float __log2f(float x) { return ferry_cuda::fast_log2(x); }
FERRY_CUDA_DEVICE float __log10f(float x) { return ferry_cuda::fast_log10(x); }
FERRY_CUDA_DEVICE float __sinf(float x) { return ferry_cuda::fast_sin(x); }
FERRY_CUDA_DEVICE float __cosf(float x) { return ferry_cuda::fast_cos(x); }
FERRY_CUDA_DEVICE float __powf(float x, float y) { return ferry_cuda::fast_pow(x, y); }
FERRY_CUDA_DEVICE float __fdividef(float x, float y) { return ferry_cuda::fast_divide(x, y); }
FERRY_CUDA_DEVICE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
FERRY_CUDA_DEVICE float __tanhf(float x) { return tanhf(x); }
FERRY_CUDA_DEVICE void __sincosf(float x, float* sine, float* cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
FERRY_CUDA_DEVICE float fdividef(float x, float y) { return x / y; }
FERRY_CUDA_DEVICE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
FERRY_CUDA_DEVICE float __frsqrt_rn(float x) { return float(1 / sqrt(double(x))); }
FERRY_CUDA_DEVICE int __isnanf(float x) { return __builtin_isnan(x); }
FERRY_CUDA_DEVICE int __isinff(float x) { return __builtin_isinf(x); }
