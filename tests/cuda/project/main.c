#include <cuda_runtime_api.h>
#include <stdio.h>

void sum_areas(int sides, int* total);

int main(void) {
  int *on_device, total = 0;
  cudaMalloc((void**)&on_device, sizeof total);
  cudaMemset(on_device, 0, sizeof total);
  sum_areas(SIDES, on_device);
  const cudaError_t status = cudaMemcpy(&total, on_device, sizeof total, cudaMemcpyDeviceToHost);
  printf("total %d, %s\n", total, cudaGetErrorName(status));
  return 0;
}
