// The functions of <cmath> and <cstdlib> that OpenCL lacks, or has in a slow form.
#pragma once

#include <climits>
#include <cstdlib>
#include <limits>

namespace {

float magnitude(float x) { return __builtin_fabsf(x); }
double magnitude(double x) { return __builtin_fabs(x); }
float with_sign(float x, float sign) { return __builtin_copysignf(x, sign); }
double with_sign(double x, double sign) { return __builtin_copysign(x, sign); }
float scale(float x, int exponent) { return __builtin_ldexpf(x, exponent); }
double scale(double x, int exponent) { return __builtin_ldexp(x, exponent); }
float exponent_of(float x) { return __builtin_logbf(x); }
double exponent_of(double x) { return __builtin_logb(x); }
float hypotenuse(float x, float y) { return __builtin_hypotf(x, y); }
double hypotenuse(double x, double y) { return __builtin_hypot(x, y); }
template <class T> constexpr T infinity = std::numeric_limits<T>::infinity();

template <class T> T split_exponent(T x, int* exponent) {
  *exponent = x == 0 || !__builtin_isfinite(x) ? 0 : static_cast<int>(exponent_of(x)) + 1;
  return scale(x, -*exponent);
}

template <class T> int integer_exponent(T x) {
  if (x == 0 || __builtin_isnan(x)) return INT_MIN;
  return __builtin_isinf(x) ? INT_MAX : static_cast<int>(exponent_of(x));
}

template <class T> T split_fraction(T x, T* whole) {
  *whole = __builtin_elementwise_trunc(x);
  return with_sign(__builtin_isinf(x) ? 0 : x - *whole, x);
}

} // namespace

// `f` is the C library's suffix for the type.
#define FERRY_REAL_SUPPORT(T, f)                                                                                       \
  T ferry_support_frexp##f(T x, int* exponent) { return split_exponent(x, exponent); }                                 \
  T ferry_support_modf##f(T x, T(*whole)) { return split_fraction(x, whole); }                                         \
  int ferry_support_ilogb##f(T x) { return integer_exponent(x); }                                                      \
  T ferry_support_scalbln##f(T x, long n) { return scale(x, n > 9999 ? 9999 : n < -9999 ? -9999 : int(n)); }           \
  T ferry_support_remquo##f(T x, T y, int* quotient) {                                                                 \
    const T rest = __builtin_remainder##f(x, y), low = __builtin_fmod##f(magnitude(x), 8 * magnitude(y));              \
    const T times = __builtin_rint##f((low - __builtin_remainder##f(low, y)) / magnitude(y));                          \
    *quotient = __builtin_isnan(rest) ? 0 : (x < 0) != (y < 0) ? -int(times) : int(times);                             \
    return rest;                                                                                                       \
  }                                                                                                                    \
  void ferry_support_sincos##f(T x, T(*sine), T(*cosine)) {                                                            \
    *sine = __builtin_sin##f(x), *cosine = __builtin_cos##f(x);                                                        \
  }                                                                                                                    \
  T ferry_support_nan##f(const char*) { return std::numeric_limits<T>::quiet_NaN(); }

extern "C" {

FERRY_REAL_SUPPORT(float, f)
FERRY_REAL_SUPPORT(double, )

/// Drivers' versions branch, and NVIDIA's takes twice as long as this where items differ. With t = 1 / (|x| + 2), the
/// polynomial interpolates erfc(|x|) exp(x^2) / t at nine Chebyshev nodes of 4t - 1.
float ferry_support_erfcf(float x) {
  constexpr float vanishes = 10.1F;
  const float size = magnitude(x) > vanishes ? vanishes : magnitude(x), t = 1 / (size + 2);
  const float u = __builtin_fmaf(4, t, -1), square = size * size;
  float sum = -0.000467033795F;
  const auto horner = [&](auto... coefficient) { ((sum = __builtin_fmaf(sum, u, coefficient)), ...); };
  horner(0.00076492579F, 0.00297903013F, -0.00644522253F, -0.0214815717F, 0.0364369825F, 0.279469192F, 0.68716085F,
         1.02158272F);
  sum *= t;
  // The rounding error of the square would otherwise cost dozens of units in the last place.
  const float tail = __builtin_fmaf(sum, __builtin_fmaf(-size, size, square), sum) * __builtin_expf(-square);
  return x < 0 ? 2 - tail : tail;
}

int ferry_support_abs(int x) { return x < 0 ? -x : x; }
long ferry_support_labs(long x) { return x < 0 ? -x : x; }
long long ferry_support_llabs(long long x) { return x < 0 ? -x : x; }
std::div_t ferry_support_div(int x, int y) { return {x / y, x % y}; }
std::ldiv_t ferry_support_ldiv(long x, long y) { return {x / y, x % y}; }
std::lldiv_t ferry_support_lldiv(long long x, long long y) { return {x / y, x % y}; }

} // extern "C"
