// Lets a test that knows nothing of CUDA give memory to the exported kernels.
#include <cuda_runtime.h>

/// Null if it fails.
extern "C" void* copy_to_device(const void* bytes, size_t size) {
  void* copy = nullptr;
  if (cudaMalloc(&copy, size) != cudaSuccess) return nullptr;
  return cudaMemcpy(copy, bytes, size, cudaMemcpyHostToDevice) == cudaSuccess ? copy : nullptr;
}

extern "C" int copy_to_host(void* bytes, const void* copy, size_t size) {
  return cudaMemcpy(bytes, copy, size, cudaMemcpyDeviceToHost);
}

extern "C" int free_on_device(void* copy) { return cudaFree(copy); }
