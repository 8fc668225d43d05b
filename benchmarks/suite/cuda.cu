// The suite's problems in CUDA: 32-bit indices, blocks of 256, and every pointer restricted.
#include "../baselines.hpp"
#include "workload.hpp"

#include <stdexcept>

#define KERNEL __device__ __forceinline__
#define UNROLL _Pragma("unroll")

namespace {

template <class T> struct restricted {
  using type = T;
};
template <class T> struct restricted<T*> {
  using type = T* __restrict__;
};

constexpr int block = 256, block_width = 64, warp = 32;

template <auto Body, class... Arguments>
__global__ void each_kernel(int size, typename restricted<Arguments>::type... arguments) {
  if (const int i = blockIdx.x * block + threadIdx.x; i < size) Body(i, arguments...);
}
template <auto Body, class... Arguments> void for_each(int size, Arguments... arguments) {
  each_kernel<Body, Arguments...><<<(size - 1) / block + 1, block>>>(size, arguments...);
}

template <auto Body, class... Arguments>
__global__ void each_2d_kernel(int rows, int columns, typename restricted<Arguments>::type... arguments) {
  const int y = blockIdx.y * blockDim.y + threadIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
  if (y < rows && x < columns) Body(y, x, arguments...);
}
template <auto Body, class... Arguments> void for_each_2d(int rows, int columns, Arguments... arguments) {
  const dim3 shape(block_width, block / block_width), grid((columns - 1) / shape.x + 1, (rows - 1) / shape.y + 1);
  each_2d_kernel<Body, Arguments...><<<grid, shape>>>(rows, columns, arguments...);
}

template <class T> KERNEL void add_atomically(T& sum, T value) { atomicAdd(&sum, value); }

struct item {
  KERNEL int id() const { return threadIdx.x; }
  KERNEL int group() const { return blockIdx.x; }
  KERNEL void barrier() const { __syncthreads(); }
  KERNEL int lane() const { return threadIdx.x % warp; }
  KERNEL int lanes() const { return warp; }
  KERNEL int sub_group() const { return threadIdx.x / warp; }
  template <class Op> KERNEL float reduce_lanes(float value, Op op) const {
    UNROLL
    for (int mask = warp / 2; mask > 0; mask /= 2) value = op(value, __shfl_xor_sync(~0U, value, mask));
    return value;
  }
};

template <auto Body, int Items, class Shared, int Count, class... Arguments>
__global__ void __launch_bounds__(Items) group_kernel(typename restricted<Arguments>::type... arguments) {
  __shared__ Shared shared[Count];
  Body(item{}, shared, arguments...);
}
template <auto Body, int Items, class Shared, int Count, class... Arguments>
void in_groups(int groups, Arguments... arguments) {
  group_kernel<Body, Items, Shared, Count, Arguments...><<<groups, Items>>>(arguments...);
}

} // namespace

#include "group_kernels.hpp"
#include "problems.hpp"

#ifdef __FERRY_CUDA__
// As ferry-cuda builds it, this file is Ferry's side.
suite::side suite::ferry_side() {
  const auto allocate = [](std::size_t bytes) {
    void* memory = nullptr;
    if (cudaMalloc(&memory, bytes) != cudaSuccess) throw std::bad_alloc();
    return std::shared_ptr<void>(memory, cudaFree);
  };
  const auto copy = [](void* to, const void* from, std::size_t bytes) {
    const cudaError_t status = cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  };
  return {"Ferry", nullptr, allocate, copy, [] { cudaDeviceSynchronize(); }, all_problems()};
}
#else
suite::side suite::baseline_side() {
  const auto select = [](const std::string& device, bool) { return by_cuda::select(device); };
  return {"CUDA", select, by_cuda::allocate, by_cuda::copy, by_cuda::wait, all_problems()};
}
#endif
