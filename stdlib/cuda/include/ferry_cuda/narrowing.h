// What the two floating-point types of 16 bits have in common.
#pragma once

#include <cuda_runtime.h>
#include <ferry_cuda/conversions.h>

namespace ferry_cuda {

/// If the result is not exact, its last bit is set. Rounding that to fewer bits is as good as rounding the exact value.
template <class Error> __host__ __device__ float made_odd(float nearest, Error error) {
  const unsigned bits = __builtin_bit_cast(unsigned, nearest);
  const bool is_beyond = nearest < 0 ? error > 0 : error < 0, is_exact = !(error < 0 || error > 0) || nearest == 0;
  return is_exact ? nearest : __builtin_bit_cast(float, (bits - is_beyond) | 1);
}
template <class T> __host__ __device__ float rounded_to_odd(T x) {
  using exact = typename std::conditional<std::is_integral<T>::value, long long, T>::type;
  // Such an integer may round to one that the type lacks, and its last bits cannot matter.
  if (std::is_integral<T>::value && fabsf(float(x)) > 1e18F) return float(x);
  return made_odd(float(x), exact(x) - exact(float(x)));
}
FERRY_CUDA_BOTH float odd_sum(float a, float b) {
  const float sum = a + b, part = sum - a;
  return made_odd(sum, (a - (sum - part)) + (b - part));
}

template <class Narrow, rounding Mode> __host__ __device__ Narrow narrowed(float x) {
  Narrow result = x;
  const float nearest = result, step = directed<Mode>(nearest, x - nearest);
  // Neighbours' bits differ by one, and a zero has the sign of `x`.
  if (fabsf(step) > fabsf(nearest)) ++result.__x;
  if (fabsf(step) < fabsf(nearest)) --result.__x;
  return result;
}

#ifdef __CUDA__
template <class Word, class T> __device__ T add_by_swapping(T* sum, T value) {
  Word* const word = reinterpret_cast<Word*>(sum);
  for (Word seen = __atomic_load_n(word, __ATOMIC_RELAXED);;) {
    const Word before = seen;
    seen = atomicCAS(word, before, __builtin_bit_cast(Word, __builtin_bit_cast(T, before) + value));
    if (seen == before) return __builtin_bit_cast(T, before);
  }
}
#endif

} // namespace ferry_cuda
