// A thread's place, barriers, warps, and what else a kernel asks of the device itself.
#pragma once

#include <__clang_cuda_builtin_vars.h>
#include <vector_types.h>

#include <type_traits>

#define FERRY_CUDA_CONVERSIONS(variable)                                                                               \
  __device__ inline __cuda_builtin_##variable##_t::operator dim3() const { return {x, y, z}; }                         \
  __device__ inline __cuda_builtin_##variable##_t::operator uint3() const { return {x, y, z}; }
FERRY_CUDA_CONVERSIONS(threadIdx)
FERRY_CUDA_CONVERSIONS(blockIdx)
FERRY_CUDA_CONVERSIONS(blockDim)
FERRY_CUDA_CONVERSIONS(gridDim)
#undef FERRY_CUDA_CONVERSIONS

namespace ferry_cuda {

// See runtime/abi/thread_operations.hpp.
#define FERRY_CUDA_OPERATION(name)                                                                                     \
  __device__ unsigned name(unsigned mask, unsigned value, unsigned operand,                                            \
                           unsigned width) __asm__("ferry.thread." #name);
FERRY_CUDA_OPERATION(shuffle_index)
FERRY_CUDA_OPERATION(shuffle_up)
FERRY_CUDA_OPERATION(shuffle_down)
FERRY_CUDA_OPERATION(shuffle_xor)
FERRY_CUDA_OPERATION(ballot)
FERRY_CUDA_OPERATION(match)
FERRY_CUDA_OPERATION(sync_warp)
FERRY_CUDA_OPERATION(active_mask)
FERRY_CUDA_OPERATION(count)
#undef FERRY_CUDA_OPERATION
__device__ long long read_clock() __asm__("ferry.thread.clock");
__device__ void group_fence() __asm__("ferry_device_group_fence");
/// The message must be a literal.
__device__ __attribute__((noreturn)) void fail(const char* message) __asm__("ferry_device_fail");

extern __device__ char heap[] __asm__("ferry.cuda.heap");
__device__ void* allocate(void* heap, size_t size, unsigned thread) __asm__("ferry_support_allocate_lasting");
__device__ void release(void* heap, void* memory, unsigned thread) __asm__("ferry_support_free_lasting");

FERRY_CUDA_DEVICE unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
FERRY_CUDA_DEVICE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
FERRY_CUDA_DEVICE unsigned lane() { return thread_rank() % 32; }
FERRY_CUDA_DEVICE unsigned heap_shard() { return thread_rank() + 37 * blockIdx.x; }

/// Any value that can be copied as bytes, as the words that a warp exchanges.
template <class T> struct words_of {
  static constexpr unsigned count = (sizeof(T) + 3) / 4;
  unsigned words[count];

  __device__ explicit words_of(const T& value) : words{} { __builtin_memcpy(words, &value, sizeof(T)); }
};

template <unsigned (*Shuffle)(unsigned, unsigned, unsigned, unsigned), class T>
__device__ T shuffle(unsigned mask, T value, unsigned operand, int width) {
  words_of<T> parts(value);
#pragma unroll
  for (unsigned& word : parts.words) word = Shuffle(mask, word, operand, width);
  __builtin_memcpy(static_cast<void*>(&value), parts.words, sizeof(T));
  return value;
}

/// As CUDA's overloads do, this makes an `int` of a narrower integer.
template <class T, class = void> struct exchanged {
  using type = T;
};
template <class T>
struct exchanged<T, typename std::enable_if<std::is_integral<T>::value || std::is_enum<T>::value>::type> {
  using type = decltype(+T());
};
template <class T> using exchanged_t = typename exchanged<T>::type;

/// Each lane of the mask gets the same result.
template <class T, class Op> __device__ T reduce_lanes(unsigned mask, T value, Op op) {
  if (mask == ~0U) {
#pragma unroll
    for (unsigned step = 16; step != 0; step /= 2) value = op(value, shuffle<shuffle_xor>(mask, value, step, 32));
    return value;
  }
  T sum = shuffle<shuffle_index>(mask, value, __builtin_ctz(mask), 32);
  for (unsigned rest = mask & (mask - 1); rest != 0; rest &= rest - 1)
    sum = op(sum, shuffle<shuffle_index>(mask, value, __builtin_ctz(rest), 32));
  return sum;
}

} // namespace ferry_cuda

FERRY_CUDA_DEVICE int __syncthreads_count(int holds) { return ferry_cuda::count(0, holds, 0, 0); }
FERRY_CUDA_DEVICE int __syncthreads_or(int holds) { return __syncthreads_count(holds) != 0; }
FERRY_CUDA_DEVICE int __syncthreads_and(int holds) { return __syncthreads_count(!holds) == 0; }
FERRY_CUDA_DEVICE void __syncwarp(unsigned mask = ~0U) { ferry_cuda::sync_warp(mask, 0, 0, 0); }
FERRY_CUDA_DEVICE unsigned __activemask() { return ferry_cuda::active_mask(0, 0, 0, 0); }

FERRY_CUDA_DEVICE unsigned __ballot_sync(unsigned mask, int holds) { return ferry_cuda::ballot(mask, holds, 0, 0); }
FERRY_CUDA_DEVICE int __any_sync(unsigned mask, int holds) { return __ballot_sync(mask, holds) != 0; }
FERRY_CUDA_DEVICE int __all_sync(unsigned mask, int holds) { return __ballot_sync(mask, !holds) == 0; }
FERRY_CUDA_DEVICE int __uni_sync(unsigned mask, int holds) {
  return __all_sync(mask, holds) | !__any_sync(mask, holds);
}
FERRY_CUDA_DEVICE unsigned __ballot(int holds) { return __ballot_sync(__activemask(), holds); }
FERRY_CUDA_DEVICE int __any(int holds) { return __any_sync(__activemask(), holds); }
FERRY_CUDA_DEVICE int __all(int holds) { return __all_sync(__activemask(), holds); }

#define FERRY_CUDA_SHUFFLE(name, operation)                                                                            \
  template <class T>                                                                                                   \
  __device__ ferry_cuda::exchanged_t<T> name##_sync(unsigned mask, T value, unsigned operand, int width = 32) {        \
    return ferry_cuda::shuffle<ferry_cuda::operation, ferry_cuda::exchanged_t<T>>(mask, value, operand, width);        \
  }                                                                                                                    \
  template <class T> __device__ ferry_cuda::exchanged_t<T> name(T value, unsigned operand, int width = 32) {           \
    return name##_sync(__activemask(), value, operand, width);                                                         \
  }
FERRY_CUDA_SHUFFLE(__shfl, shuffle_index)
FERRY_CUDA_SHUFFLE(__shfl_up, shuffle_up)
FERRY_CUDA_SHUFFLE(__shfl_down, shuffle_down)
FERRY_CUDA_SHUFFLE(__shfl_xor, shuffle_xor)
#undef FERRY_CUDA_SHUFFLE

template <class T> __device__ unsigned __match_any_sync(unsigned mask, T value) {
  unsigned alike = mask;
  for (const unsigned word : ferry_cuda::words_of<T>(value).words) alike &= ferry_cuda::match(mask, word, 0, 0);
  return alike;
}
template <class T> __device__ unsigned __match_all_sync(unsigned mask, T value, int* are_alike) {
  *are_alike = __match_any_sync(mask, value) == __ballot_sync(mask, 1);
  return *are_alike ? mask : 0;
}

#define FERRY_CUDA_REDUCE(name, T, result)                                                                             \
  FERRY_CUDA_DEVICE T __reduce_##name##_sync(unsigned mask, T value) {                                                 \
    return ferry_cuda::reduce_lanes(__ballot_sync(mask, 1), value, [](T a, T b) { return result; });                   \
  }
FERRY_CUDA_REDUCE(add, int, a + b)
FERRY_CUDA_REDUCE(min, int, a < b ? a : b)
FERRY_CUDA_REDUCE(max, int, a < b ? b : a)
FERRY_CUDA_REDUCE(add, unsigned, a + b)
FERRY_CUDA_REDUCE(min, unsigned, a < b ? a : b)
FERRY_CUDA_REDUCE(max, unsigned, a < b ? b : a)
FERRY_CUDA_REDUCE(and, unsigned, (a & b))
FERRY_CUDA_REDUCE(or, unsigned, a | b)
FERRY_CUDA_REDUCE(xor, unsigned, a ^ b)
#undef FERRY_CUDA_REDUCE

FERRY_CUDA_DEVICE void __threadfence_block() { ferry_cuda::group_fence(); }
FERRY_CUDA_DEVICE void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
FERRY_CUDA_DEVICE void __threadfence_system() { __threadfence(); }

FERRY_CUDA_DEVICE __attribute__((noreturn)) void __trap() { ferry_cuda::fail("trapped"); }
FERRY_CUDA_DEVICE void __brkpt() { __trap(); }
/// CUDA allows a sleep of no time at all.
FERRY_CUDA_DEVICE void __nanosleep(unsigned) {}
FERRY_CUDA_DEVICE long long clock64() { return ferry_cuda::read_clock(); }

extern "C" {
inline __device__ long clock() { return ferry_cuda::read_clock(); }
inline __device__ void* malloc(size_t size) {
  return ferry_cuda::allocate(ferry_cuda::heap, size, ferry_cuda::heap_shard());
}
inline __device__ void free(void* memory) { ferry_cuda::release(ferry_cuda::heap, memory, ferry_cuda::heap_shard()); }

__device__ void* cudaGetParameterBuffer(size_t, size_t) FERRY_CUDA_LACKS("dynamic parallelism");
}

// The hints for caches have no equal in OpenCL. Those that skip the first level must at least not be held in a
// register.
template <class T> __device__ T __ldg(const T* from) { return *from; }
template <class T> __device__ T __ldca(const T* from) { return *from; }
template <class T> __device__ T __ldcs(const T* from) { return *from; }
template <class T> __device__ T __ldlu(const T* from) { return *from; }
template <class T> __device__ T __ldcv(const T* from) {
  using word = typename std::conditional<alignof(T) >= 8, unsigned long long,
                                         typename std::conditional<alignof(T) >= 4, unsigned, char>::type>::type;
  word words[sizeof(T) / sizeof(word)];
  for (unsigned i = 0; i < sizeof(T) / sizeof(word); ++i) words[i] = reinterpret_cast<const volatile word*>(from)[i];
  return __builtin_bit_cast(T, words);
}
template <class T> __device__ T __ldcg(const T* from) { return __ldcv(from); }
#define FERRY_CUDA_STORE(name)                                                                                         \
  template <class T> __device__ void name(T* to, typename std::remove_cv<T>::type value) { *to = value; }
FERRY_CUDA_STORE(__stwb)
FERRY_CUDA_STORE(__stcg)
FERRY_CUDA_STORE(__stcs)
FERRY_CUDA_STORE(__stwt)
#undef FERRY_CUDA_STORE
