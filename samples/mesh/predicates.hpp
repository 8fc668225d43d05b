// The two questions of geometry that decide a mesh's shape, answered exactly, on the host and in kernels.
// Each is the sign of a determinant. Doubles give it nearly always; when their error could hide it, integers do.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace meshes {

struct alignas(16) point {
  double x, y;

  friend bool operator==(point, point) = default;
  friend point operator-(point a, point b) { return {a.x - b.x, a.y - b.y}; }
};

inline double dot(point a, point b) { return a.x * b.x + a.y * b.y; }
inline double cross(point a, point b) { return a.x * b.y - a.y * b.x; }
inline double squared_distance(point a, point b) { return dot(a - b, a - b); }

/// The predicates take coordinates that are 0, or of a magnitude from the first of these to the second. No product of
/// four differences then overflows or underflows.
inline constexpr double least_exact = 0x1p-150, largest_exact = 0x1p150;

/// A sum of products of four coordinates, as a number with a fixed point and enough digits for all of them.
class exact_sum {
public:
  void add(int sign, const std::array<double, 4>& factors) {
    unsigned position = 0;
    for (const double factor : factors) {
      if (factor == 0) return;
      if (factor < 0) sign = -sign;
      position += exponent_of(factor) - exponent_of(least_exact);
    }
    product digits{1U << position % digit_bits};
#pragma nounroll
    for (const double factor : factors) multiply(digits, mantissa_of(factor));
    for (unsigned i = 0; i < product_digits; ++i) digits_[position / digit_bits + i] += sign * std::int64_t{digits[i]};
  }

  int sign() const {
    std::int64_t carry = 0;
    bool has_remainder = false;
#pragma nounroll
    for (const std::int64_t digit : digits_) {
      carry += digit;
      has_remainder |= static_cast<std::uint32_t>(carry) != 0;
      carry >>= digit_bits;
    }
    if (carry < 0) return -1;
    return carry > 0 || has_remainder ? 1 : 0;
  }

private:
  static constexpr unsigned digit_bits = 32, fraction_bits = 52;
  static constexpr unsigned product_digits = 8; ///< Four mantissas of 53 bits, shifted by less than a digit.
  static constexpr unsigned exponents = 300;    ///< From `least_exact` to `largest_exact`.
  using product = std::array<std::uint32_t, product_digits>;

  static unsigned exponent_of(double x) { return std::bit_cast<std::uint64_t>(x) >> fraction_bits & 0x7FF; }
  static std::uint64_t mantissa_of(double x) {
    constexpr std::uint64_t leading_one = std::uint64_t{1} << fraction_bits;
    return leading_one | std::bit_cast<std::uint64_t>(x) % leading_one;
  }

  static void multiply(product& digits, std::uint64_t mantissa) {
    const std::uint64_t low = static_cast<std::uint32_t>(mantissa), high = mantissa >> digit_bits;
    std::uint64_t carry = 0;
    for (std::uint32_t& digit : digits) {
      const std::uint64_t lower = digit * low + static_cast<std::uint32_t>(carry);
      carry = digit * high + (carry >> digit_bits) + (lower >> digit_bits);
      digit = static_cast<std::uint32_t>(lower);
    }
  }

  /// Each has room for its carries, which only `sign` passes on.
  std::array<std::int64_t, 4 * exponents / digit_bits + product_digits> digits_{};
};

/// The sign of the determinant with a row (x, y, x^2 + y^2, 1) for each point; or, unless `lifted`, with a row
/// (x, y, 1) for each of the first three. Its loops stay rolled, to take few of a kernel's registers. Each call in a
/// kernel costs about 450 bytes of private memory.
[[gnu::noinline]] inline int exact_sign(point a, point b, point c, point d, bool lifted) {
  const std::array<point, 4> rows{d, a, b, c};
  exact_sum sum;
  // By the column of squares, whose x^2 and y^2 each multiply the six terms of the other three rows' determinant.
  const unsigned terms = lifted ? 4 * 2 * 6 : 6;
#pragma nounroll
  for (unsigned term = 0; term < terms; ++term) {
    const unsigned row = term / 12, first = term % 3;
    const bool is_of_y = term / 6 % 2 == 1, is_reversed = term / 3 % 2 == 1;
    const unsigned second = (first + (is_reversed ? 2 : 1)) % 3;
    const double root_of_y_or_x = is_of_y ? rows[row].y : rows[row].x, root = lifted ? root_of_y_or_x : 1;
    const bool is_negative = is_reversed != (lifted && row % 2 == 0);
    sum.add(is_negative ? -1 : 1, {root, root, rows[(row + 1 + first) % 4].x, rows[(row + 1 + second) % 4].y});
  }
  return sum.sign();
}

/// No term of a determinant below is rounded more than 11 times, each time by at most 2^-53 of it; fused operations
/// round less often. So the error is under 2^-49 of `magnitude`, the sum of the terms' magnitudes.
struct estimate {
  double value, magnitude;

  bool is_sure() const { return std::abs(value) > 0x1p-49 * magnitude; }
  bool is_surely_positive() const { return is_sure() && value > 0; }
};

inline estimate estimate_cross(point u, point v) { return {cross(u, v), std::abs(u.x * v.y) + std::abs(u.y * v.x)}; }

inline estimate estimate_orientation(point a, point b, point p) { return estimate_cross(a - p, b - p); }

inline estimate estimate_in_circle(point a, point b, point c, point p) {
  const point u = a - p, v = b - p, w = c - p;
  const estimate vw = estimate_cross(v, w), wu = estimate_cross(w, u), uv = estimate_cross(u, v);
  return {dot(u, u) * vw.value + dot(v, v) * wu.value + dot(w, w) * uv.value,
          dot(u, u) * vw.magnitude + dot(v, v) * wu.magnitude + dot(w, w) * uv.magnitude};
}

/// 1 if `p` is to the left of the line from `a` to `b`, -1 if to the right, and 0 if on it.
inline int orientation(point a, point b, point p) {
  const estimate turn = estimate_orientation(a, b, p);
  if (turn.is_sure()) [[likely]]
    return turn.value > 0 ? 1 : -1;
  return exact_sign(a, b, p, p, false);
}

/// Whether `p` is strictly inside the circle through `a`, `b` and `c`, which go anticlockwise.
inline bool in_circle(point a, point b, point c, point p) {
  const estimate depth = estimate_in_circle(a, b, c, p);
  if (depth.is_sure()) [[likely]]
    return depth.value > 0;
  return exact_sign(a, b, c, p, true) > 0;
}

} // namespace meshes
