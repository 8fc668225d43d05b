// As kernels.cpp, in CUDA.

// proved: the launch's other sizes are 1
__global__ void strided(float* y, const float* x, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) y[i] += x[i];
}

template <bool HasSecondBarrier> __device__ void multiply(float* c, const float* a, const float* b, int n) {
  __shared__ float left[16][16], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
    if (HasSecondBarrier) __syncthreads();
  }
  c[row * n + column] = sum;
}
// proved: <= n
__global__ void product(float* c, const float* a, const float* b, int n) { multiply<true>(c, a, b, n); }
// race: reads a variable of the group
__global__ void hasty_product(float* c, const float* a, const float* b, int n) { multiply<false>(c, a, b, n); }

// proved
__global__ void warp_sums(int* total, const int* x) {
  int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

// undecided: a warp
__global__ void in_warps(int* out) {
  __shared__ int cells[1024];
  cells[threadIdx.x] = threadIdx.x;
  __syncwarp();
  out[blockIdx.x * blockDim.x + threadIdx.x] = cells[threadIdx.x ^ 1];
}

// barrier divergence: does not reach
__global__ void some_wait(int* out) {
  if (threadIdx.x < 8) __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

// barrier divergence: does not reach
__global__ void some_wait_longer(int n) {
  for (int k = threadIdx.x; k < n; k += 64) __syncthreads();
}

// undecided: reach the barrier
__global__ void data_decides(const int* x) {
  if (x[threadIdx.x] > 0) __syncthreads();
}
