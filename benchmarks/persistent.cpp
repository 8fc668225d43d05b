// Occupancy discovery and the grid barrier.
#include "harness.hpp"

#include <map>

namespace {

void benchmark() {
  ferry::buffer<int> done(1);
  int syncs = 0;
  const auto body = [&](ferry::grid g) {
    for (int i = 0; i < syncs; ++i) g.sync();
    if (g.global_id() == 0) done[0] = syncs;
  };
  const bool has_cuda = use_cuda();
  std::printf("%zu compute units\n", ferry::default_device().limits().compute_units);
  for (const int size : has_cuda ? std::vector{64, 256, 1024} : std::vector{1}) {
    const ferry::options settings{.group_size = size};
    std::map<std::size_t, int> counts;
    for (int launch = 0; launch < 1000; ++launch) ++counts[ferry::occupancy(settings, body)];
    const auto [most, times] = *counts.rbegin();
    std::printf("groups of %d: discovery found %zu in %d of 1000 launches, and at least %zu", size, most, times,
                counts.begin()->first);
    if (has_cuda) std::printf("; CUDA allows %d", by_cuda::resident_blocks(size));
    std::printf("\n");

    std::vector<contender> contenders{with_ferry([&] { ferry::persistent(settings, body); })};
    if (has_cuda) contenders.push_back(with_cuda([&] { by_cuda::grid_syncs(static_cast<int>(most), size, syncs); }));
    syncs = 0;
    compare("empty launch and wait", waiting(contenders), 200);
    syncs = 4000;
    compare("grid barrier", contenders, 1, syncs);
    require(done.to_vector()[0] == syncs, "the count of barriers");
  }
}

} // namespace

int main() { return run_benchmark(benchmark); }
