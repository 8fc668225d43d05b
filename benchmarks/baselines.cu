#include "baselines.hpp"

#include <climits>
#include <cooperative_groups.h>
#include <stdexcept>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

template <int Kind>
__global__ void stream_kernel(double* __restrict__ out, const double* __restrict__ a, const double* __restrict__ b,
                              double factor, size_t n) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) out[i] = Kind == 0 ? a[i] : Kind == 1 ? factor * a[i] : Kind == 2 ? a[i] + b[i] : a[i] + factor * b[i];
}

__global__ void transpose_kernel(const float* __restrict__ in, float* __restrict__ out, size_t rows, size_t columns) {
  __shared__ float tile[32][33];
  const size_t top = size_t(blockIdx.y) * 32, left = size_t(blockIdx.x) * 32, x = threadIdx.x;
#pragma unroll
  for (unsigned step = 0; step < 32; step += 8)
    if (const unsigned y = threadIdx.y + step; top + y < rows && left + x < columns)
      tile[y][x] = in[(top + y) * columns + left + x];
  __syncthreads();
#pragma unroll
  for (unsigned step = 0; step < 32; step += 8)
    if (const unsigned y = threadIdx.y + step; left + y < columns && top + x < rows)
      out[(left + y) * rows + top + x] = tile[x][y];
}

__device__ int spread(int item, int i) { return i / 4 * 64 + item * 4 + i % 4; }

__global__ void __launch_bounds__(256)
    product_kernel(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int n) {
  __shared__ __align__(16) float from_a[8][132], from_b[8][128];
  const int top = blockIdx.y * 128, left = blockIdx.x * 128, own_y = threadIdx.x / 16, own_x = threadIdx.x % 16;
  float sums[64] = {};
  for (int start = 0; start < n; start += 8) {
#pragma unroll
    for (unsigned turn = 0; turn < 4; ++turn) {
      const unsigned i = turn * 256 + threadIdx.x;
      const int y = i / 8, ka = i % 8, kb = i / 128, x = i % 128;
      from_a[ka][y] = top + y < n && start + ka < n ? a[(top + y) * n + start + ka] : 0;
      from_b[kb][x] = start + kb < n && left + x < n ? b[(start + kb) * n + left + x] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 8; ++k) {
#pragma unroll
      for (int i = 0; i < 64; ++i) sums[i] += from_a[k][spread(own_y, i / 8)] * from_b[k][spread(own_x, i % 8)];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 64; ++i) {
    const int row = top + spread(own_y, i / 8), column = left + spread(own_x, i % 8);
    if (row < n && column < n) c[row * n + column] = sums[i];
  }
}

/// For blocks of 256 threads; every thread gets the sum.
template <class T> __device__ T block_sum(T value) {
  __shared__ T warps[8];
  for (int step = 16; step != 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  __syncthreads();
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
  __syncthreads();
  T sum = warps[0];
  for (int i = 1; i < 8; ++i) sum += warps[i];
  return sum;
}

__global__ void motion_kernel(const uint8_t* __restrict__ frame, const uint8_t* __restrict__ next,
                              int* __restrict__ shifts, int reach) {
  const size_t side = gridDim.x * 16 + reach;
  const size_t at = (blockIdx.y * 16 + threadIdx.x / 16) * side + blockIdx.x * 16 + threadIdx.x % 16;
  const int target = next[at];
  int least = INT_MAX, best = 0;
  for (int dy = 0; dy < reach; ++dy)
    for (int dx = 0; dx < reach; ++dx) {
      const int difference = target - frame[at + dy * side + dx], error = block_sum(difference * difference);
      if (error < least) least = error, best = dy * reach + dx;
    }
  if (threadIdx.x == 0) shifts[blockIdx.y * gridDim.x + blockIdx.x] = best;
}

template <bool Multiply>
__global__ void sum_kernel(const double* __restrict__ a, const double* __restrict__ b, double* __restrict__ sums,
                           size_t n) {
  double sum = 0;
  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) sum += Multiply ? a[i] * b[i] : a[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

__global__ void sync_kernel(int syncs) {
  const auto grid = cooperative_groups::this_grid();
  for (int i = 0; i < syncs; ++i) grid.sync();
}

} // namespace

bool by_cuda::select(const std::string& name) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return false;
  for (int i = 0; i < count; ++i) {
    cudaDeviceProp properties;
    check(cudaGetDeviceProperties(&properties, i));
    if (name == properties.name) return cudaSetDevice(i) == cudaSuccess;
  }
  return false;
}

void by_cuda::wait() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

std::shared_ptr<void> by_cuda::allocate(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

void by_cuda::copy(void* to, const void* from, size_t bytes) { check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)); }

void by_cuda::stream(int kind, double* out, const double* a, const double* b, double factor, size_t n) {
  const auto kernel = kind == 0   ? stream_kernel<0>
                      : kind == 1 ? stream_kernel<1>
                      : kind == 2 ? stream_kernel<2>
                                  : stream_kernel<3>;
  kernel<<<(n + 255) / 256, 256>>>(out, a, b, factor, n);
}

void by_cuda::transpose(const float* in, float* out, size_t rows, size_t columns) {
  transpose_kernel<<<dim3((columns + 31) / 32, (rows + 31) / 32), dim3(32, 8)>>>(in, out, rows, columns);
}

void by_cuda::matrix_product(const float* a, const float* b, float* c, int n) {
  product_kernel<<<dim3((n + 127) / 128, (n + 127) / 128), 256>>>(a, b, c, n);
}

void by_cuda::motion_search(const uint8_t* frame, const uint8_t* next, int* shifts, int blocks, int reach) {
  motion_kernel<<<dim3(blocks, blocks), 256>>>(frame, next, shifts, reach);
}

double by_cuda::dot(const double* a, const double* b, double* partial, size_t n) {
  constexpr size_t blocks = dot_partials - 1;
  sum_kernel<true><<<blocks, 256>>>(a, b, partial, n);
  sum_kernel<false><<<1, 256>>>(partial, nullptr, partial + blocks, blocks);
  double sum = 0;
  copy(&sum, partial + blocks, sizeof sum);
  return sum;
}

int by_cuda::resident_blocks(int block_size) {
  int device = 0, units = 0, each = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, device));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, sync_kernel, block_size, 0));
  return units * each;
}

void by_cuda::grid_syncs(int blocks, int block_size, int syncs) {
  void* arguments[] = {&syncs};
  check(cudaLaunchCooperativeKernel(sync_kernel, blocks, block_size, arguments));
}
