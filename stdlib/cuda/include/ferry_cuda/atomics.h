// CUDA's atomic functions. The forms for a block and for the system are those for the device.
#pragma once

#include <host_defines.h>

namespace ferry_cuda {
__device__ unsigned increment(unsigned* word, unsigned limit) __asm__("ferry.cuda.increment");
__device__ unsigned decrement(unsigned* word, unsigned limit) __asm__("ferry.cuda.decrement");

template <class T> __device__ T exchange(T* word, T value) {
  T old;
  __atomic_exchange(word, &value, &old, __ATOMIC_RELAXED);
  return old;
}
template <class T> __device__ T compare_and_swap(T* word, T expected, T value) {
  __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
} // namespace ferry_cuda

#define FERRY_CUDA_SCOPES(T, name, parameters, result)                                                                 \
  FERRY_CUDA_DEVICE T name parameters { return result; }                                                               \
  FERRY_CUDA_DEVICE T name##_block parameters { return result; }                                                       \
  FERRY_CUDA_DEVICE T name##_system parameters { return result; }
#define FERRY_CUDA_FETCH(T, name, operation)                                                                           \
  FERRY_CUDA_SCOPES(T, name, (T * word, T value), __atomic_fetch_##operation(word, value, __ATOMIC_RELAXED))
#define FERRY_CUDA_EXCHANGE(T) FERRY_CUDA_SCOPES(T, atomicExch, (T * word, T value), ferry_cuda::exchange(word, value))
#define FERRY_CUDA_SWAP(T)                                                                                             \
  FERRY_CUDA_SCOPES(T, atomicCAS, (T * word, T expected, T value), ferry_cuda::compare_and_swap(word, expected, value))
#define FERRY_CUDA_ORDERED(T)                                                                                          \
  FERRY_CUDA_FETCH(T, atomicMin, min)                                                                                  \
  FERRY_CUDA_FETCH(T, atomicMax, max)                                                                                  \
  FERRY_CUDA_FETCH(T, atomicAnd, and)                                                                                  \
  FERRY_CUDA_FETCH(T, atomicOr, or)                                                                                    \
  FERRY_CUDA_FETCH(T, atomicXor, xor)
#define FERRY_CUDA_INTEGER(T)                                                                                          \
  FERRY_CUDA_ORDERED(T) FERRY_CUDA_FETCH(T, atomicAdd, add) FERRY_CUDA_EXCHANGE(T) FERRY_CUDA_SWAP(T)

// Programs add the overloads that CUDA lacks, so there must be no more than it has.
FERRY_CUDA_INTEGER(int)
FERRY_CUDA_INTEGER(unsigned)
FERRY_CUDA_INTEGER(unsigned long long)
FERRY_CUDA_ORDERED(long long)
FERRY_CUDA_FETCH(int, atomicSub, sub)
FERRY_CUDA_FETCH(unsigned, atomicSub, sub)
FERRY_CUDA_FETCH(float, atomicAdd, add)
FERRY_CUDA_EXCHANGE(float)
FERRY_CUDA_SWAP(unsigned short)
FERRY_CUDA_SCOPES(unsigned, atomicInc, (unsigned* word, unsigned limit), ferry_cuda::increment(word, limit))
FERRY_CUDA_SCOPES(unsigned, atomicDec, (unsigned* word, unsigned limit), ferry_cuda::decrement(word, limit))

// Older programs have their own. It is chosen over a template.
template <class = void> __device__ double atomicAdd(double* word, double value) {
  return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
}
FERRY_CUDA_DEVICE double atomicAdd_block(double* word, double value) { return atomicAdd<>(word, value); }
FERRY_CUDA_DEVICE double atomicAdd_system(double* word, double value) { return atomicAdd<>(word, value); }

#undef FERRY_CUDA_SCOPES
#undef FERRY_CUDA_FETCH
#undef FERRY_CUDA_EXCHANGE
#undef FERRY_CUDA_SWAP
#undef FERRY_CUDA_ORDERED
#undef FERRY_CUDA_INTEGER
