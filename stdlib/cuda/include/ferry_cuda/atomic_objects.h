// `cuda::atomic` and `cuda::atomic_ref`. Every scope is the device's.
#pragma once

#include <ferry_cuda/standard.h>

#include <atomic>

namespace ferry_cuda {

/// `Holder` is `T`, or a reference to one.
template <class T, class Holder> class atomic_base {
  using order = std::memory_order;
  using step = typename std::conditional<std::is_pointer<T>::value, ptrdiff_t, T>::type;
  static constexpr order strictest = std::memory_order_seq_cst;
  /// The built-in functions move a pointer by bytes.
  static constexpr size_t stride = std::is_pointer<T>::value ? sizeof(typename std::remove_pointer<T>::type) : 1;

public:
  using value_type = T;

  atomic_base() = default;
  __host__ __device__ constexpr atomic_base(Holder value) : value_(value) {}

  __host__ __device__ T load(order how = strictest) const {
    T seen;
    __atomic_load(word(), &seen, int(how));
    return seen;
  }
  __host__ __device__ void store(T value, order how = strictest) const { __atomic_store(word(), &value, int(how)); }
  __host__ __device__ T exchange(T value, order how = strictest) const {
    T seen;
    __atomic_exchange(word(), &value, &seen, int(how));
    return seen;
  }
  __host__ __device__ bool compare_exchange_strong(T& expected, T value, order how, order on_failure) const {
    return __atomic_compare_exchange(word(), &expected, &value, false, int(how), int(on_failure));
  }
  __host__ __device__ bool compare_exchange_strong(T& expected, T value, order how = strictest) const {
    const order on_failure = how == std::memory_order_acq_rel   ? std::memory_order_acquire
                             : how == std::memory_order_release ? std::memory_order_relaxed
                                                                : how;
    return compare_exchange_strong(expected, value, how, on_failure);
  }
  template <class... Orders> __host__ __device__ bool compare_exchange_weak(T& expected, T value, Orders... how) const {
    return compare_exchange_strong(expected, value, how...);
  }
  __host__ __device__ operator T() const { return load(); }

#define FERRY_CUDA_FETCH(name, Operand, operand)                                                                       \
  __host__ __device__ T fetch_##name(Operand value, order how = strictest) const {                                     \
    return __atomic_fetch_##name(word(), operand, int(how));                                                           \
  }
  FERRY_CUDA_FETCH(add, step, (value * step(stride)))
  FERRY_CUDA_FETCH(sub, step, (value * step(stride)))
  FERRY_CUDA_FETCH(and, T, value)
  FERRY_CUDA_FETCH(or, T, value)
  FERRY_CUDA_FETCH(xor, T, value)
  FERRY_CUDA_FETCH(min, T, value)
  FERRY_CUDA_FETCH(max, T, value)
#undef FERRY_CUDA_FETCH

  __host__ __device__ T operator+=(step value) const { return fetch_add(value) + value; }
  __host__ __device__ T operator-=(step value) const { return fetch_sub(value) - value; }
  __host__ __device__ T operator&=(T value) const { return fetch_and(value) & value; }
  __host__ __device__ T operator|=(T value) const { return fetch_or(value) | value; }
  __host__ __device__ T operator^=(T value) const { return fetch_xor(value) ^ value; }
  __host__ __device__ T operator++() const { return *this += 1; }
  __host__ __device__ T operator--() const { return *this -= 1; }
  __host__ __device__ T operator++(int) const { return fetch_add(1); }
  __host__ __device__ T operator--(int) const { return fetch_sub(1); }

private:
  __host__ __device__ T* word() const { return const_cast<T*>(&value_); }

  Holder value_;
};

} // namespace ferry_cuda

namespace cuda {

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread };

using ::std::memory_order, ::std::memory_order_relaxed, ::std::memory_order_consume, ::std::memory_order_acquire,
    ::std::memory_order_release, ::std::memory_order_acq_rel, ::std::memory_order_seq_cst;

template <class T, thread_scope = thread_scope_system> struct atomic : ferry_cuda::atomic_base<T, T> {
  using ferry_cuda::atomic_base<T, T>::atomic_base;
  atomic() = default;
  atomic(const atomic&) = delete;
  __host__ __device__ T operator=(T value) {
    this->store(value);
    return value;
  }
};

template <class T, thread_scope = thread_scope_system> struct atomic_ref : ferry_cuda::atomic_base<T, T&> {
  __host__ __device__ explicit atomic_ref(T& value) : ferry_cuda::atomic_base<T, T&>(value) {}
  __host__ __device__ T operator=(T value) const {
    this->store(value);
    return value;
  }
};

FERRY_CUDA_BOTH void atomic_thread_fence(memory_order how, thread_scope = thread_scope_system) {
  __atomic_thread_fence(int(how));
}

namespace std {
template <class T> using atomic = ::cuda::atomic<T>;
template <class T> using atomic_ref = ::cuda::atomic_ref<T>;
using ::cuda::atomic_thread_fence;
} // namespace std

} // namespace cuda
