// Cooperative groups, and launches whose blocks wait for each other.
#include "check.hpp"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

constexpr int answers = 7;

__device__ int rank_of_last(cg::thread_group group) {
  group.sync();
  return group.size() - 1 - group.thread_rank();
}

__global__ void partition(int* out) {
  __shared__ cg::block_tile_memory<128> scratch;
  const cg::thread_block block = cg::this_thread_block(scratch);
  const int me = block.thread_rank();
  const auto pair_of_warps = cg::tiled_partition<64>(block);
  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const cg::thread_block_tile<8> eight = cg::tiled_partition<8>(warp);
  out += me * answers;
  out[0] = cg::reduce(eight, me, cg::plus<int>()) + 10000 * eight.meta_group_rank();
  out[1] = cg::exclusive_scan(warp, 2);
  out[2] = eight.ballot(me % 2) + eight.shfl_down(me, 1) * 256;
  out[3] = cg::reduce(pair_of_warps, me, cg::greater<int>());
  out[4] = rank_of_last(cg::tiled_partition(block, 4));
  const cg::coalesced_group thirds = cg::labeled_partition(warp, me % 3);
  out[5] = thirds.shfl(me, 1) + 1000 * cg::inclusive_scan(thirds, 1);
  out[6] = cg::reduce(cg::binary_partition(warp, me % 32 < 5), 1, cg::plus<int>());
}

void test_partitions() {
  const array<int> out(128 * answers);
  partition<<<1, 128>>>(out);
  const std::vector<int> found = out.read();
  for (int me = 0; me < 128; ++me) {
    const int lane = me % 32;
    const std::vector<int> expected{me / 8 * 64 + 28 + 10000 * (lane / 8),
                                    2 * lane,
                                    0xaa + (me % 8 == 7 ? me : me + 1) * 256,
                                    me / 64 * 64 + 63,
                                    3 - me % 4,
                                    me - lane + lane % 3 + 3 + 1000 * (lane / 3 + 1),
                                    lane < 5 ? 5 : 27};
    CHECK(std::equal(expected.begin(), expected.end(), &found[me * answers]));
  }
}

/// However the lanes are split up, each gets a place of its own.
__global__ void append(int* count, int* places) {
  if (threadIdx.x % 3 != 0) return;
  const cg::coalesced_group here = cg::coalesced_threads();
  const int first = here.thread_rank() == 0 ? atomicAdd(count, here.size()) : 0;
  atomicAdd(&places[here.shfl(first, 0) + here.thread_rank()], 1);
}

void test_coalesced() {
  const array<int> count(1), places(24);
  append<<<1, 72>>>(count, places);
  CHECK(count.read()[0] == 24 && places.read() == std::vector(24, 1));
}

__global__ void rotate(int* cells, int rounds) {
  const cg::grid_group grid = cg::this_grid();
  for (int round = 0; round < rounds; ++round) {
    const int next = cells[(grid.thread_rank() + blockDim.x) % grid.size()];
    grid.sync();
    cells[grid.thread_rank()] = next;
    grid.sync();
  }
}

void test_grid() {
  int in_a_unit = 0, units = 0, rounds = 5;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&in_a_unit, rotate, 64, 0));
  OK(cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0));
  const int blocks = in_a_unit * units, size = blocks * 64;
  array<int> cells(counting(size));
  void* arguments[] = {&cells.data, &rounds};
  OK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), blocks, 64, arguments));
  const std::vector<int> rotated = listed(size, [&](int i) { return (i + 5 * 64) % size; });
  CHECK(blocks > 0 && cells.read() == rotated);

  CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), 100000, 64, arguments) ==
        cudaErrorCooperativeLaunchTooLarge);
  CHECK(cudaGetLastError() == cudaErrorCooperativeLaunchTooLarge);
  // It never comes to the barrier.
  rotate<<<1, 64>>>(cells, 0);
  CHECK(cells.read() == rotated);
}

int main() {
  test_partitions();
  test_coalesced();
  test_grid();
  return finish();
}
