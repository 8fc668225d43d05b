// Conversions between numbers, in each of IEEE's roundings.
#pragma once

#include <host_defines.h>

#include <limits>
#include <math.h>

namespace ferry_cuda {

enum class rounding { rn, rz, ru, rd };

/// `error` has the sign of the exact result less `nearest`, and is NaN where that is exact and not finite.
template <rounding Mode, class T, class Error> __host__ __device__ T directed(T nearest, Error error) {
  const bool rises = error > 0 && (Mode == rounding::ru || (Mode == rounding::rz && nearest < 0));
  const bool falls = error < 0 && (Mode == rounding::rd || (Mode == rounding::rz && nearest > 0));
  return rises || falls ? std::nextafter(nearest, rises ? T(INFINITY) : T(-INFINITY)) : nearest;
}

template <rounding Mode, class T> __host__ __device__ T whole(T x) {
  return Mode == rounding::rn   ? std::rint(x)
         : Mode == rounding::rz ? std::trunc(x)
         : Mode == rounding::ru ? std::ceil(x)
                                : std::floor(x);
}
/// It saturates, and makes 0 of NaN.
template <class Integer, rounding Mode, class T> __host__ __device__ Integer to_integer(T x) {
  using limits = std::numeric_limits<Integer>;
  const T number = whole<Mode>(x);
  return number >= T(limits::max())  ? limits::max()
         : number > T(limits::min()) ? Integer(number)
         : std::isnan(x)             ? 0
                                     : limits::min();
}
template <class T, rounding Mode, class Integer> __host__ __device__ T from_integer(Integer x) {
  const T nearest = T(x);
  const bool is_past_all = nearest >= 2 * T(std::numeric_limits<Integer>::max() / 2 + 1);
  return directed<Mode>(nearest, is_past_all || Integer(nearest) > x ? -1 : Integer(nearest) < x);
}

} // namespace ferry_cuda
