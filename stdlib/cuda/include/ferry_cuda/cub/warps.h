// CUB's small types, and its warp level.
#pragma once

#include <ferry_cuda/thrust/iterators.h>

#define CUB_VERSION THRUST_VERSION
#define CUB_PTX_WARP_THREADS 32
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#define CUB_MAX(a, b) ((a) < (b) ? (b) : (a))
#define CubDebug(status) (status)
#define CubDebugExit(status) cub::detail::exit_unless_success(status, __FILE__, __LINE__)

namespace cub {

namespace detail {
inline void exit_unless_success(cudaError_t status, const char* file, int line) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "CUDA error %d [%s, %d]: %s\n", status, file, line, cudaGetErrorString(status));
  exit(1);
}

/// Elements in shared memory, which can have no constructor.
template <class T, int Count> struct cells {
  alignas(T) char bytes[Count * sizeof(T)];
  __device__ T& operator[](unsigned i) { return reinterpret_cast<T*>(bytes)[i]; }
};
} // namespace detail

struct NullType {};
using Sum = std::plus<>;
using Min = thrust::minimum<>;
using Max = thrust::maximum<>;
using Equality = std::equal_to<>;
using Inequality = std::not_equal_to<>;

template <class K, class V> struct KeyValuePair {
  using Key = K;
  using Value = V;
  Key key;
  Value value;

  KeyValuePair() = default;
  __host__ __device__ KeyValuePair(const Key& key, const Value& value) : key(key), value(value) {}
};
struct ArgMin {
  template <class Pair> __host__ __device__ Pair operator()(const Pair& a, const Pair& b) const {
    return b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a;
  }
};
struct ArgMax {
  template <class Pair> __host__ __device__ Pair operator()(const Pair& a, const Pair& b) const {
    return a.value < b.value || (b.value == a.value && b.key < a.key) ? b : a;
  }
};

template <class T> struct DoubleBuffer {
  T* d_buffers[2] = {};
  int selector = 0;

  DoubleBuffer() = default;
  __host__ __device__ DoubleBuffer(T* current, T* alternate) : d_buffers{current, alternate} {}
  __host__ __device__ T* Current() const { return d_buffers[selector]; }
  __host__ __device__ T* Alternate() const { return d_buffers[selector ^ 1]; }
};

template <class T, class = ptrdiff_t> using CountingInputIterator = thrust::counting_iterator<T>;
template <class T, class = ptrdiff_t> using ConstantInputIterator = thrust::constant_iterator<T>;
template <class T, class F, class It, class = ptrdiff_t>
using TransformInputIterator = thrust::transform_iterator<F, It>;

struct CachingDeviceAllocator {
  explicit CachingDeviceAllocator(bool = false) {}
  static cudaError_t DeviceAllocate(void** memory, size_t size, cudaStream_t stream = nullptr) {
    return cudaMallocAsync(memory, size, stream);
  }
  static cudaError_t DeviceFree(void* memory) { return cudaFreeAsync(memory, nullptr); }
};

inline __device__ unsigned LaneId() { return ferry_cuda::lane(); }

namespace detail {
/// Lanes in a row. A warp has several such groups if their size is a power of two, and else one.
template <int Lanes> struct logical_warp {
  static constexpr int width = (Lanes & (Lanes - 1)) == 0 ? Lanes : 32;

  static __device__ unsigned rank() { return ferry_cuda::lane() % width; }
  static __device__ unsigned mask() { return ~0U >> (32 - Lanes) << (ferry_cuda::lane() - rank()); }
  template <class T> static __device__ T from(unsigned source, T value) {
    return ferry_cuda::shuffle<ferry_cuda::shuffle_index>(mask(), value, source, width);
  }
  template <class T> static __device__ T from_below(unsigned step, T value) {
    return ferry_cuda::shuffle<ferry_cuda::shuffle_up>(mask(), value, step, width);
  }
  template <class T> static __device__ T from_above(unsigned step, T value) {
    return ferry_cuda::shuffle<ferry_cuda::shuffle_down>(mask(), value, step, width);
  }
};
} // namespace detail

template <class T, int Lanes = 32, int = 0> class WarpReduce : detail::logical_warp<Lanes> {
public:
  struct TempStorage {};
  __device__ explicit WarpReduce(TempStorage&) {}

  /// Only the first lane gets the result.
  template <class Op> __device__ T Reduce(T value, Op op, int valid = Lanes) const {
#pragma unroll
    for (int step = 1; step < Lanes; step *= 2) {
      const T other = this->from_above(step, value);
      if (int(this->rank()) + step < valid) value = op(value, other);
    }
    return value;
  }
  __device__ T Sum(T value, int valid = Lanes) const { return Reduce(value, cub::Sum(), valid); }
  __device__ T Max(T value, int valid = Lanes) const { return Reduce(value, cub::Max(), valid); }
  __device__ T Min(T value, int valid = Lanes) const { return Reduce(value, cub::Min(), valid); }
};

template <class T, int Lanes = 32, int = 0> class WarpScan : detail::logical_warp<Lanes> {
public:
  struct TempStorage {};
  __device__ explicit WarpScan(TempStorage&) {}

  template <class Op> __device__ void InclusiveScan(T value, T& result, Op op) const {
#pragma unroll
    for (unsigned step = 1; step < Lanes; step *= 2) {
      const T other = this->from_below(step, value);
      if (this->rank() >= step) value = op(other, value);
    }
    result = value;
  }
  template <class Op> __device__ void InclusiveScan(T value, T& result, Op op, T& total) const {
    InclusiveScan(value, result, op);
    total = Broadcast(result, Lanes - 1);
  }
  template <class Op> __device__ void ExclusiveScan(T value, T& result, T init, Op op, T& total) const {
    InclusiveScan(value, value, op, total);
    const T before = this->from_below(1, value);
    result = this->rank() == 0 ? init : T(op(init, before));
  }
  template <class Op> __device__ void ExclusiveScan(T value, T& result, T init, Op op) const {
    ExclusiveScan(value, result, init, op, value);
  }
  __device__ void InclusiveSum(T value, T& result) const { InclusiveScan(value, result, cub::Sum()); }
  __device__ void InclusiveSum(T value, T& result, T& total) const { InclusiveScan(value, result, cub::Sum(), total); }
  __device__ void ExclusiveSum(T value, T& result) const { ExclusiveScan(value, result, T(), cub::Sum()); }
  __device__ void ExclusiveSum(T value, T& result, T& total) const {
    ExclusiveScan(value, result, T(), cub::Sum(), total);
  }
  __device__ T Broadcast(T value, unsigned source) const { return this->from(source, value); }
};

} // namespace cub
