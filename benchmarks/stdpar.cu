// Thrust's algorithms, with their temporary memory from a pool.
#include "stdpar.hpp"

#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/find.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <map>

namespace {

using by_cuda::word;

struct pool {
  using value_type = char;

  char* allocate(std::ptrdiff_t size) {
    const auto found = spare.find(size);
    if (found != spare.end()) return spare.extract(found).mapped();
    return static_cast<char*>(all.emplace_back(by_cuda::allocate(size)).get());
  }
  void deallocate(char* block, std::size_t size) { spare.emplace(size, block); }

  std::vector<std::shared_ptr<void>> all;
  std::multimap<std::size_t, char*> spare;
};

struct is_odd {
  __device__ bool operator()(word x) const { return x % 2 != 0; }
};

} // namespace

std::size_t by_cuda::run_thrust(standard_algorithm which, word* a, const word* b, word* out, int size) {
  static pool& memory = *new pool;
  const auto policy = thrust::cuda::par(memory);
  word* const end = a + size;
  switch (which) {
  // Thrust has no `nth_element`.
  case standard_algorithm::nth_element:
  case standard_algorithm::sort: thrust::sort(policy, a, end); return size;
  case standard_algorithm::reduce: return thrust::reduce(policy, a, end);
  case standard_algorithm::inclusive_scan: return thrust::inclusive_scan(policy, a, end, out) - out;
  case standard_algorithm::exclusive_scan: return thrust::exclusive_scan(policy, a, end, out, word{0}) - out;
  case standard_algorithm::copy_if: return thrust::copy_if(policy, a, end, out, is_odd{}) - out;
  case standard_algorithm::partition: return thrust::partition(policy, a, end, is_odd{}) - a;
  case standard_algorithm::find: return thrust::find(policy, a, end, absent_word) - a;
  case standard_algorithm::unique: return thrust::unique(policy, a, end) - a;
  case standard_algorithm::merge: return thrust::merge(policy, a, end, b, b + size, out) - out;
  case standard_algorithm::set_intersection: return thrust::set_intersection(policy, a, end, b, b + size, out) - out;
  }
  return 0;
}
