// The parts of the C library and of the compiler's runtime that kernels call. This file becomes bitcode inside the
// plugin, which uses `ferry_support_NAME` wherever a kernel calls `NAME`. It can have no global variables.
#include "runtime/descriptor.hpp"

#include <bit>
#include <climits>
#include <limits>

namespace {

using address_entry = __attribute__((address_space(1))) const ferry::detail::address_entry;
using global_word = __attribute__((address_space(1))) const std::uint64_t;

template <class T> T fetch_add(T* target, T step, int order) {
  return order == __ATOMIC_RELAXED ? __atomic_fetch_add(target, step, __ATOMIC_RELAXED)
                                   : __atomic_fetch_add(target, step, __ATOMIC_SEQ_CST);
}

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
  if (T x = a, y = b; bottom_finite && to_direction(x, y)) a = x, b = y, factor = infinity<T>;
  if (T x = c, y = d; top_finite && to_direction(x, y)) c = x, d = y, factor = 0;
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

} // namespace

// The functions that exist for both `float` and `double`. `f` is the C library's suffix, and `m` the compiler's.
#define FERRY_FLOATING_POINT_SUPPORT(T, f, m, bits)                                                                    \
  using complex_##T = decltype(__builtin_complex(T(), T()));                                                           \
  T ferry_support_fetch_add_f##bits(T(*target), T step, int order) { return fetch_add(target, step, order); }          \
  T ferry_support_frexp##f(T x, int* exponent) { return split_exponent(x, exponent); }                                 \
  T ferry_support_modf##f(T x, T(*whole)) { return split_fraction(x, whole); }                                         \
  int ferry_support_ilogb##f(T x) { return integer_exponent(x); }                                                      \
  T ferry_support_scalbln##f(T x, long n) { return scale(x, n > 9999 ? 9999 : n < -9999 ? -9999 : int(n)); }           \
  T ferry_support_remquo##f(T x, T y, int* quotient) {                                                                 \
    const T rest = __builtin_remainder##f(x, y), low = __builtin_fmod##f(magnitude(x), 8 * magnitude(y));              \
    const T turns = __builtin_rint##f((low - __builtin_remainder##f(low, y)) / magnitude(y));                          \
    *quotient = __builtin_isnan(rest) ? 0 : (x < 0) != (y < 0) ? -int(turns) : int(turns);                             \
    return rest;                                                                                                       \
  }                                                                                                                    \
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
    return z == 0 ? complex_##T{T(power == 0), 0} : ferry_support_cexp##f(power * ferry_support_clog##f(z));           \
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
  }

extern "C" {

FERRY_FLOATING_POINT_SUPPORT(float, f, s, 32)
FERRY_FLOATING_POINT_SUPPORT(double, , d, 64)

/// The entry of the address table that holds `address`. The table ends with an entry for all other addresses.
address_entry* ferry_support_find_address(global_word* table, std::uint64_t address) {
  const std::uint64_t count = table[0];
  auto* entries = reinterpret_cast<address_entry*>(table + 1);
  std::uint64_t low = 0;
  for (std::uint64_t high = count; low < high;) {
    const std::uint64_t middle = (low + high) / 2;
    if (entries[middle].end < address)
      low = middle + 1;
    else
      high = middle;
  }
  return entries + (entries[low].begin <= address ? low : count);
}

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

std::size_t ferry_support_strlen(const char* text) {
  std::size_t length = 0;
  while (text[length] != 0) ++length;
  return length;
}

int ferry_support_memcmp(const unsigned char* a, const unsigned char* b, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i)
    if (a[i] != b[i]) return a[i] - b[i];
  return 0;
}

int ferry_support_bcmp(const unsigned char* a, const unsigned char* b, std::size_t size) {
  return ferry_support_memcmp(a, b, size);
}

int ferry_support_strncmp(const unsigned char* a, const unsigned char* b, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i)
    if (a[i] != b[i] || a[i] == 0) return a[i] - b[i];
  return 0;
}

int ferry_support_strcmp(const unsigned char* a, const unsigned char* b) {
  return ferry_support_strncmp(a, b, SIZE_MAX);
}

const unsigned char* ferry_support_memchr(const unsigned char* bytes, int wanted, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i)
    if (bytes[i] == static_cast<unsigned char>(wanted)) return bytes + i;
  return nullptr;
}

} // extern "C"
