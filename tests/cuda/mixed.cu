// CUDA kernels and Ferry's lambdas over the same memory, with nothing but their order between them.
#include "check.hpp"

#include <ferry/ferry.hpp>

__global__ void add(const int* from, int* to) { to[threadIdx.x] += from[threadIdx.x]; }

int main() {
  const array<int> cudas(counting(32));
  ferry::buffer<int> ferrys(std::vector(32, 100));
  ferry::vector<int> managed(32, 1000);
  add<<<1, 32>>>(ferrys.data(), cudas);
  ferry::parallel_for(32, [&ferrys, from = cudas.data](int i) { ferrys[i] = 2 * from[i]; });
  add<<<1, 32>>>(ferrys.data(), managed.data());
  OK(cudaDeviceSynchronize());
  CHECK(std::vector(managed.begin(), managed.end()) == listed(32, [](int i) { return 1200 + 2 * i; }));
  return finish();
}
