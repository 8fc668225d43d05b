// Complex arithmetic, and the C functions behind <complex>.
#pragma once

#include "math.hpp"

namespace {

/// An infinite complex number as its direction, and otherwise the number with zeros for its NaNs.
template <class T> bool to_direction(T& re, T& im) {
  const bool infinite = __builtin_isinf(re) || __builtin_isinf(im);
  const auto part = [&](T x) {
    return with_sign(infinite ? T(__builtin_isinf(x) != 0) : __builtin_isnan(x) ? 0 : x, x);
  };
  re = part(re);
  im = part(im);
  return infinite;
}

/// C's Annex G: a product with an infinite factor is infinite, even if the plain formula gives NaN.
template <class Complex, class T> Complex multiply(T a, T b, T c, T d) {
  const Complex plain{a * c - b * d, a * d + b * c};
  if (!__builtin_isnan(__real__ plain) || !__builtin_isnan(__imag__ plain)) return plain;
  bool infinite = __builtin_isinf(a * c) || __builtin_isinf(b * d) || __builtin_isinf(a * d) || __builtin_isinf(b * c);
  infinite |= to_direction(a, b);
  infinite |= to_direction(c, d);
  return infinite ? Complex{infinity<T> * (a * c - b * d), infinity<T> * (a * d + b * c)} : plain;
}

/// Scales the divisor near 1 first, so that its squared length neither overflows nor vanishes.
template <class Complex, class T> Complex divide(T a, T b, T c, T d) {
  if (c == 0 && d == 0) return {with_sign(infinity<T>, c) * a, with_sign(infinity<T>, c) * b};
  const bool top_finite = __builtin_isfinite(a) && __builtin_isfinite(b);
  const bool bottom_finite = __builtin_isfinite(c) && __builtin_isfinite(d);
  T factor = 1;
  if (T x = a, y = b; bottom_finite && to_direction(x, y)) {
    a = x;
    b = y;
    factor = infinity<T>;
  }
  if (T x = c, y = d; top_finite && to_direction(x, y)) {
    c = x;
    d = y;
    factor = 0;
  }
  const int exponent = bottom_finite ? integer_exponent(magnitude(c) > magnitude(d) ? c : d) : 0;
  c = scale(c, -exponent);
  d = scale(d, -exponent);
  const T length = c * c + d * d;
  return {factor * scale((a * c + b * d) / length, -exponent), factor * scale((b * c - a * d) / length, -exponent)};
}

template <class Complex, class T> Complex square_root(T re, T im) {
  if (__builtin_isinf(im)) return {infinity<T>, im};
  const T root = __builtin_elementwise_sqrt(magnitude(re) / 2 + hypotenuse(re / 2, im / 2));
  if (root == 0) return {0, im};
  const T other = magnitude(im) / (2 * root);
  return re < 0 ? Complex{other, with_sign(root, im)} : Complex{root, with_sign(other, im)};
}

/// The circular functions are the hyperbolic ones with the two parts exchanged, before and after.
template <class Complex> Complex mirror(Complex z) { return {__imag__ z, __real__ z}; }

} // namespace

// `f` is the C library's suffix for the type, and `m` the compiler's. The inverse functions are Kahan's, which keep to
// the right side of each branch cut. None uses `*` on complex numbers: its hidden call may have another convention than
// the program's.
#define FERRY_COMPLEX_SUPPORT(T, f, m)                                                                                 \
  using complex_##T = decltype(__builtin_complex(T(), T()));                                                           \
  complex_##T ferry_support___mul##m##c3(T a, T b, T c, T d) { return multiply<complex_##T>(a, b, c, d); }             \
  complex_##T ferry_support___div##m##c3(T a, T b, T c, T d) { return divide<complex_##T>(a, b, c, d); }               \
  T ferry_support_cabs##f(complex_##T z) { return hypotenuse(__real__ z, __imag__ z); }                                \
  T ferry_support_carg##f(complex_##T z) { return __builtin_atan2##f(__imag__ z, __real__ z); }                        \
  complex_##T ferry_support_csqrt##f(complex_##T z) { return square_root<complex_##T>(__real__ z, __imag__ z); }       \
  complex_##T ferry_support_cexp##f(complex_##T z) {                                                                   \
    const T length = __builtin_exp##f(__real__ z), angle = __imag__ z;                                                 \
    return {length * __builtin_cos##f(angle), angle == 0 ? angle : length * __builtin_sin##f(angle)};                  \
  }                                                                                                                    \
  complex_##T ferry_support_clog##f(complex_##T z) {                                                                   \
    return {__builtin_log##f(ferry_support_cabs##f(z)), ferry_support_carg##f(z)};                                     \
  }                                                                                                                    \
  complex_##T ferry_support_cpow##f(complex_##T z, complex_##T power) {                                                \
    if (z == 0) return {T(power == 0), 0};                                                                             \
    const complex_##T l = ferry_support_clog##f(z);                                                                    \
    return ferry_support_cexp##f(multiply<complex_##T>(__real__ power, __imag__ power, __real__ l, __imag__ l));       \
  }                                                                                                                    \
  complex_##T ferry_support_csinh##f(complex_##T z) {                                                                  \
    return {__builtin_sinh##f(__real__ z) * __builtin_cos##f(__imag__ z),                                              \
            __builtin_cosh##f(__real__ z) * __builtin_sin##f(__imag__ z)};                                             \
  }                                                                                                                    \
  complex_##T ferry_support_ccosh##f(complex_##T z) {                                                                  \
    return {__builtin_cosh##f(__real__ z) * __builtin_cos##f(__imag__ z),                                              \
            __builtin_sinh##f(__real__ z) * __builtin_sin##f(__imag__ z)};                                             \
  }                                                                                                                    \
  complex_##T ferry_support_csin##f(complex_##T z) {                                                                   \
    const complex_##T turned = ferry_support_csinh##f(complex_##T{-__imag__ z, __real__ z});                           \
    return {__imag__ turned, -__real__ turned};                                                                        \
  }                                                                                                                    \
  complex_##T ferry_support_ccos##f(complex_##T z) {                                                                   \
    return ferry_support_ccosh##f(complex_##T{-__imag__ z, __real__ z});                                               \
  }                                                                                                                    \
  complex_##T ferry_support_ctanh##f(complex_##T z) {                                                                  \
    const T x = __real__ z, y = __imag__ z;                                                                            \
    if (magnitude(x) > 20)                                                                                             \
      return {with_sign(T(1), x), 2 * __builtin_sin##f(2 * y) * __builtin_exp##f(-2 * magnitude(x))};                  \
    const T t = __builtin_tan##f(y), s = __builtin_sinh##f(x), divisor = 1 / (1 + t * t) + s * s;                      \
    return {s * __builtin_cosh##f(x) / divisor, t / (1 + t * t) / divisor};                                            \
  }                                                                                                                    \
  complex_##T ferry_support_ctan##f(complex_##T z) { return mirror(ferry_support_ctanh##f(mirror(z))); }               \
  complex_##T ferry_support_casin##f(complex_##T z) {                                                                  \
    const auto a = square_root<complex_##T>(1 - __real__ z, -__imag__ z),                                              \
               b = square_root<complex_##T>(1 + __real__ z, __imag__ z);                                               \
    return {__builtin_atan2##f(__real__ z, __real__ a * __real__ b - __imag__ a * __imag__ b),                         \
            __builtin_asinh##f(__real__ a * __imag__ b - __imag__ a * __real__ b)};                                    \
  }                                                                                                                    \
  complex_##T ferry_support_casinh##f(complex_##T z) { return mirror(ferry_support_casin##f(mirror(z))); }             \
  complex_##T ferry_support_cacos##f(complex_##T z) {                                                                  \
    const auto a = square_root<complex_##T>(1 - __real__ z, -__imag__ z),                                              \
               b = square_root<complex_##T>(1 + __real__ z, __imag__ z);                                               \
    return {2 * __builtin_atan2##f(__real__ a, __real__ b),                                                            \
            __builtin_asinh##f(__real__ b * __imag__ a - __imag__ b * __real__ a)};                                    \
  }                                                                                                                    \
  complex_##T ferry_support_cacosh##f(complex_##T z) {                                                                 \
    const complex_##T w = ferry_support_cacos##f(z);                                                                   \
    return {magnitude(__imag__ w), with_sign(__real__ w, __imag__ z)};                                                 \
  }                                                                                                                    \
  complex_##T ferry_support_catanh##f(complex_##T z) {                                                                 \
    const T x = magnitude(__real__ z), y = __imag__ z, distance = hypotenuse(1 - x, y);                                \
    return {with_sign(__builtin_log1p##f(4 * (x / distance) / distance) / 4, __real__ z),                              \
            __builtin_atan2##f(2 * y, (1 - x) * (1 + x) - y * y) / 2};                                                 \
  }                                                                                                                    \
  complex_##T ferry_support_catan##f(complex_##T z) { return mirror(ferry_support_catanh##f(mirror(z))); }             \
  complex_##T ferry_support_cproj##f(complex_##T z) {                                                                  \
    return __builtin_isinf(__real__ z) || __builtin_isinf(__imag__ z)                                                  \
               ? complex_##T{infinity<T>, with_sign(T(0), __imag__ z)}                                                 \
               : z;                                                                                                    \
  }

extern "C" {
// NOLINTBEGIN(*-reserved-identifier): two of the names end with those of the compiler's library.
FERRY_COMPLEX_SUPPORT(float, f, s)
FERRY_COMPLEX_SUPPORT(double, , d)
// NOLINTEND(*-reserved-identifier)
}
