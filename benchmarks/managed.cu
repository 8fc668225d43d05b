#include "managed.hpp"

#include <stdexcept>

namespace {

constexpr int block = 256;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

unsigned blocks_for(size_t n) { return unsigned((n + block - 1) / block); }

__global__ void relax_kernel(float* __restrict__ next, const float* __restrict__ now, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1, y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  const int at = y * side + x;
  if (x < side - 1 && y < side - 1) next[at] = (now[at - 1] + now[at + 1] + now[at - side] + now[at + side]) / 4;
}

__global__ void number_kernel(uint32_t* out, uint32_t first, size_t n) {
  if (const size_t i = size_t(blockIdx.x) * block + threadIdx.x; i < n) out[i] = first + uint32_t(i);
}

__global__ void count_kernel(unsigned* count, const uint32_t* __restrict__ in, uint32_t first, size_t n) {
  const size_t i = size_t(blockIdx.x) * block + threadIdx.x;
  if (i < n && in[i] != first + uint32_t(i)) atomicAdd(count, 1);
}

__global__ void look_up_kernel(uint32_t* __restrict__ out, const tree_node* root, const uint32_t* __restrict__ keys,
                               int n) {
  if (const int i = blockIdx.x * block + threadIdx.x; i < n) out[i] = look_up(root, keys[i]);
}

void prefetch(const void* start, size_t bytes, cudaMemLocationType side) {
  cudaMemLocation place{side, 0};
  if (side == cudaMemLocationTypeDevice) check(cudaGetDevice(&place.id));
  check(cudaMemPrefetchAsync(start, bytes, place, 0));
}

} // namespace

std::shared_ptr<void> by_cuda::allocate_managed(size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocManaged(&memory, bytes));
  return {memory, cudaFree};
}

void by_cuda::prefetch_to_device(const void* start, size_t bytes) { prefetch(start, bytes, cudaMemLocationTypeDevice); }
void by_cuda::prefetch_to_host(const void* start, size_t bytes) { prefetch(start, bytes, cudaMemLocationTypeHost); }

void by_cuda::relax(float* next, const float* now, int side) {
  const dim3 shape(64, 4);
  relax_kernel<<<dim3((side - 3) / shape.x + 1, (side - 3) / shape.y + 1), shape>>>(next, now, side);
}
void by_cuda::number(uint32_t* out, uint32_t first, size_t n) {
  number_kernel<<<blocks_for(n), block>>>(out, first, n);
}
void by_cuda::count_wrong(unsigned* count, const uint32_t* in, uint32_t first, size_t n) {
  count_kernel<<<blocks_for(n), block>>>(count, in, first, n);
}
void by_cuda::look_up_all(uint32_t* out, const tree_node* root, const uint32_t* keys, int n) {
  look_up_kernel<<<blocks_for(n), block>>>(out, root, keys, n);
}
