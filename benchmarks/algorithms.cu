// CUB's algorithms, with their scratch memory allocated once.
#include "baselines.hpp"

#include <cub/cub.cuh>
#include <stdexcept>

namespace {

using by_cuda::word;

void run(auto algorithm) {
  static std::shared_ptr<void> scratch;
  static size_t size = 0;
  size_t needed = 0;
  cudaError_t status = algorithm(nullptr, needed);
  if (needed > size) scratch = by_cuda::allocate(size = needed);
  if (status == cudaSuccess) status = algorithm(scratch.get(), needed);
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUB: ") + cudaGetErrorString(status));
}

word run_for_result(auto algorithm) {
  static const by_cuda::array<word> result({0});
  run([&](void* scratch, size_t& size) { return algorithm(scratch, size, result.data()); });
  return result.to_vector()[0];
}

struct is_odd {
  __device__ bool operator()(word x) const { return x % 2 != 0; }
};

} // namespace

word by_cuda::reduce(const word* in, int n) {
  return run_for_result(
      [&](void* scratch, size_t& size, word* sum) { return cub::DeviceReduce::Sum(scratch, size, in, sum, n); });
}

void by_cuda::inclusive_scan(const word* in, word* out, int n) {
  run([&](void* scratch, size_t& size) { return cub::DeviceScan::InclusiveSum(scratch, size, in, out, n); });
}

word by_cuda::copy_odd(const word* in, word* out, int n) {
  return run_for_result([&](void* scratch, size_t& size, word* count) {
    return cub::DeviceSelect::If(scratch, size, in, out, count, n, is_odd{});
  });
}

void by_cuda::sort(const word* in, word* keys, word* spare, int n) {
  cudaMemcpyAsync(keys, in, n * sizeof(word), cudaMemcpyDeviceToDevice);
  cub::DoubleBuffer<word> both(keys, spare);
  run([&](void* scratch, size_t& size) { return cub::DeviceRadixSort::SortKeys(scratch, size, both, n); });
  if (both.Current() != keys) throw std::runtime_error("CUB left the keys in the spare array");
}
