// one_kernel.cpp in CUDA.
#include <cstdio>
#include <vector>

__global__ void axpy(std::size_t n, const float* x, float* y) {
  if (const std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n) y[i] += 3 * x[i];
}

int main() {
  std::vector<float> x(1000, 1), y(1000, 2);
  const std::size_t bytes = y.size() * sizeof(float);
  float *in = nullptr, *out = nullptr;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, x.data(), bytes, cudaMemcpyDefault);
  cudaMemcpy(out, y.data(), bytes, cudaMemcpyDefault);
  axpy<<<4, 256>>>(y.size(), in, out);
  cudaMemcpy(y.data(), out, bytes, cudaMemcpyDefault);
  std::printf("%g\n", y[0]);
}
