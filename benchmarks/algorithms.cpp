// The algorithms beside CUB's, on 2^28 random 32-bit words.
#include "harness.hpp"

#include <ferry/algorithm.hpp>

#include <numeric>
#include <random>

namespace {

using by_cuda::word;

void benchmark() {
  if (!use_cuda()) {
    std::puts("These rows have only CUDA baselines, which cannot run here.");
    return;
  }
  constexpr int n = 1 << 28;
  std::vector<word> host(n);
  std::ranges::generate(host, std::mt19937());
  const ferry::buffer in(host);
  ferry::buffer<word> out(n);
  const auto arrays = cuda_copies({&host, &host, &host});
  word *cuda_in = arrays[0].data(), *cuda_out = arrays[1].data();
  std::vector<word> own(n), theirs(n);
  const auto both_agree = [&](std::size_t count) {
    ferry::copy(out, own);
    by_cuda::copy(theirs.data(), cuda_out, count * sizeof(word));
    return std::equal(own.data(), own.data() + count, theirs.data());
  };

  std::size_t result = 0, cuda_result = 0;
  compare(
      "reduce",
      {with_ferry([&] { result = ferry::reduce(in); }), with_cub([&] { cuda_result = by_cuda::reduce(cuda_in, n); })},
      20);
  const word sum = std::reduce(host.begin(), host.end());
  require(result == sum && cuda_result == sum, "reduce");

  compare("scan", {with_ferry([&] { ferry::inclusive_scan(in, out); }), with_cub([&] {
                     by_cuda::inclusive_scan(cuda_in, cuda_out, n);
                   })},
          20);
  require(both_agree(n) && own.back() == sum, "scan");

  const auto odd = [](word x) { return x % 2 != 0; };
  compare("copy_if", {with_ferry([&] { result = ferry::copy_if(in, out, odd); }), with_cub([&] {
                        cuda_result = by_cuda::copy_odd(cuda_in, cuda_out, n);
                      })},
          20);
  require(result == cuda_result && std::cmp_equal(result, std::ranges::count_if(host, odd)) && both_agree(result),
          "copy_if");

  const auto sort = [&] {
    ferry::copy(in, out);
    ferry::sort(out);
  };
  compare("copy and radix sort",
          {with_ferry(sort), with_cub([&] { by_cuda::sort(cuda_in, cuda_out, arrays[2].data(), n); })}, 4);
  require(both_agree(n) && std::ranges::is_sorted(own), "sort");
}

} // namespace

int main() { return run_benchmark(benchmark); }
