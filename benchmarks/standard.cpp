// The algorithms on a CPU device, beside the standard library's parallel ones on the same host vectors.
#include "harness.hpp"

#include <ferry/algorithm.hpp>

#include <execution>
#include <numeric>
#include <random>

namespace {

using word = std::uint32_t;

contender with_tbb(std::function<void()> run) {
  return {"TBB", std::move(run), [] {}};
}

void benchmark() {
  if (ferry::default_device().is_gpu()) {
    std::puts("These rows compare only on a CPU device.");
    return;
  }
  constexpr auto parallel = std::execution::par_unseq;
  std::vector<word> in(std::size_t{1} << 26), own(in.size()), theirs(in.size());
  std::ranges::generate(in, std::mt19937());
  compare("reduce", {with_ferry([&] { own[0] = ferry::reduce(in); }), with_tbb([&] {
                       theirs[0] = std::reduce(parallel, in.begin(), in.end());
                     })},
          3);
  require(own[0] == theirs[0], "reduce");
  compare("scan", {with_ferry([&] { ferry::inclusive_scan(in, own); }), with_tbb([&] {
                     std::inclusive_scan(parallel, in.begin(), in.end(), theirs.begin());
                   })},
          1);
  require(own == theirs, "scan");

  in.resize(std::size_t{1} << 22);
  const auto time_sort = [&](const char* name, auto less) {
    compare(name, {with_ferry([&] { ferry::sort(own = in, less); }), with_tbb([&] {
                     theirs = in;
                     std::sort(parallel, theirs.begin(), theirs.end(), less);
                   })},
            1);
    require(own == theirs, name);
  };
  time_sort("radix sort", std::less<>{});
  time_sort("merge sort", [](word a, word b) { return std::rotl(a, 7) < std::rotl(b, 7); });
}

} // namespace

int main() { return run_benchmark(benchmark); }
