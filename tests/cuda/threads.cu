// What the threads of a block do together: barriers, warps, atomics and waiting.
#include "check.hpp"

#include <cuda/atomic>

/// Each round, half of those that are left return.
__global__ void thin_out(int* out, int n) {
  extern __shared__ int sums[];
  const int me = threadIdx.x;
  if (me >= n) return;
  sums[me] = me + blockIdx.x;
  for (int half = n / 2; half != 0; half /= 2) {
    __syncthreads();
    if (me >= half) return;
    sums[me] += sums[me + half];
  }
  out[blockIdx.x] = sums[0];
}

void test_early_returns() {
  const array<int> out(3);
  thin_out<<<3, 100, 64 * sizeof(int)>>>(out, 64);
  CHECK(out.read() == std::vector{2016, 2080, 2144});
}

constexpr int exchanges = 14;

__global__ void exchange(long long* out) {
  const int me = threadIdx.y * blockDim.x + threadIdx.x, lane = me % 32;
  out += me * exchanges;
  out[0] = __shfl_sync(~0U, me, 3, 8);
  out[1] = __shfl_up_sync(~0U, me, 2, 16);
  out[2] = static_cast<long long>(__shfl_down_sync(~0U, me * 1e10, 5));
  out[3] = __shfl_xor_sync(~0U, me, 9);
  out[4] = __ballot_sync(~0U, me % 3 == 0);
  out[5] = __any_sync(~0U, me == 40) + 2 * __all_sync(~0U, me >= 32);
  out[6] = __match_any_sync(~0U, static_cast<long long>(lane / 4) << 40);
  out[7] = __syncthreads_count(me % 5 == 0) + 100 * __syncthreads_or(me == 7) + 1000 * __syncthreads_and(me != 7);
  // Two halves go their own ways, and one goes round more often.
  int value = lane;
  if (lane < 16)
    for (int step = 1; step < 16; step *= 2) value += __shfl_xor_sync(0xffff, value, step);
  else
    value = __shfl_sync(0xffff0000, value, 31);
  out[8] = value;
  // One exchange, from two places.
  if (lane % 2 == 0)
    out[9] = __shfl_xor_sync(~0U, 100 + lane, 1);
  else
    out[10] = __shfl_xor_sync(~0U, 200 + lane, 1);
  __syncwarp();
  if (lane % 4 == 1) out[11] = __reduce_add_sync(0x22222222, lane);
  if (lane >= 20) return;
  out[12] = __ballot_sync(~0U, 1);
  out[13] = __reduce_max_sync(0xfffff, -lane);
}

void test_warps() {
  const array<long long> out(64 * exchanges);
  exchange<<<1, dim3(16, 4)>>>(out);
  const std::vector<long long> found = out.read();
  for (int me = 0; me < 64; ++me) {
    const int lane = me % 32;
    const std::vector<long long> expected{me / 8 * 8 + 3,
                                          me % 16 < 2 ? me : me - 2,
                                          (lane + 5 < 32 ? me + 5 : me) * 10000000000,
                                          me ^ 9,
                                          me < 32 ? 0x49249249 : 0x92492492LL,
                                          me < 32 ? 0 : 3,
                                          15LL << lane / 4 * 4,
                                          113,
                                          lane < 16 ? 120 : 31,
                                          lane % 2 == 0 ? 201 + lane : 0,
                                          lane % 2 == 0 ? 0 : 99 + lane,
                                          lane % 4 == 1 ? 120 : 0,
                                          lane < 20 ? 0xfffff : 0,
                                          0};
    CHECK(std::equal(expected.begin(), expected.end(), &found[me * exchanges]));
  }
}

/// As it was written before Volta, with nothing but `volatile` between the lanes.
__global__ void add_in_step(int* out) {
  __shared__ int cells[96];
  volatile int* sums = cells;
  const int me = threadIdx.x;
  cells[me] = me;
  __syncthreads();
  if (me >= 32) return;
  sums[me] += sums[me + 64] + sums[me + 32];
  for (int step = 1; step < 32; step *= 2)
    if (me >= step) sums[me] += sums[me - step];
  out[me] = sums[31 - me];
}

void test_volatile() {
  const array<int> out(32);
  add_in_step<<<1, 96>>>(out);
  CHECK(out.read() == listed(32, [](int i) { return (32 - i) * (192 + 3 * (31 - i)) / 2; }));
}

/// The last thread goes first, and each waits for the one after it.
__global__ void hand_on(int* out) {
  __shared__ int turn, lock, count;
  if (threadIdx.x == 0) turn = blockDim.x - 1, lock = count = 0;
  __syncthreads();
  while (atomicAdd(&turn, 0) != threadIdx.x) {
  }
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  out[threadIdx.x] = atomicAdd(&count, 1);
  __threadfence_block();
  atomicExch(&lock, 0);
  atomicSub(&turn, 1);
}

void test_waiting() {
  const array<int> out(40);
  hand_on<<<1, 40>>>(out);
  CHECK(out.read() == listed(40, [](int i) { return 39 - i; }));
}

struct totals {
  int sum, least, bits;
  unsigned most, up, down, arrived;
  unsigned long long wide;
  float real;
  double exact;
  int last;
};

__global__ void count_up(totals* t, int* parts) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&t->sum, i);
  atomicMin(&t->least, 5 - i);
  atomicXor(&t->bits, 1 << i % 7);
  atomicMax(&t->most, i * 3U);
  atomicInc(&t->up, 16);
  atomicDec(&t->down, 16);
  atomicAdd(&t->wide, 1ULL << 33);
  atomicAdd(&t->real, 0.5F);
  atomicAdd(&t->exact, 0.25);
  if (threadIdx.x != 0) return;
  // The last block to finish sees what the others have written.
  atomicExch(&parts[blockIdx.x], blockIdx.x + 1);
  __threadfence();
  if (atomicInc(&t->arrived, gridDim.x) + 1 == gridDim.x)
    for (unsigned block = 0; block < gridDim.x; ++block) t->last += atomicOr(&parts[block], 0);
}

void test_atomics() {
  const array<totals> out(1);
  const array<int> parts(4);
  count_up<<<4, 25>>>(out, parts);
  const totals t = out.read()[0];
  CHECK(t.sum == 4950 && t.least == -94 && t.bits == 3 && t.most == 297 && t.up == 15 && t.down == 2);
  CHECK(t.wide == 100ULL << 33 && t.real == 50 && t.exact == 25 && t.last == 10);
}

#ifdef __FERRY_CUDA__
/// CUDA leaves it undefined what the lanes outside the mask add, but NVIDIA's own sample of a reduction does this.
__global__ void add_up_eight(int* cells) {
  int sum = cells[threadIdx.x];
  const unsigned mask = __ballot_sync(~0U, threadIdx.x < 8);
  if (threadIdx.x < 8)
    for (int step = 16; step != 0; step /= 2) sum += __shfl_down_sync(mask, sum, step);
  cells[threadIdx.x] = sum;
}

void test_lanes_outside_the_mask() {
  const array<int> cells(counting(32));
  add_up_eight<<<1, 32>>>(cells);
  CHECK(cells.read()[0] == 28);
}
#endif

__device__ cuda::atomic<int, cuda::thread_scope_device> finished;

/// The last thread to finish sees all that the others have written.
__global__ void use_atomic_objects(int* cells) {
  cuda::atomic_ref<int, cuda::thread_scope_device> greatest(cells[0]), doubled(cells[1]);
  greatest.fetch_max(threadIdx.x, cuda::memory_order_relaxed);
  int seen = doubled.load(cuda::memory_order_relaxed);
  while (threadIdx.x < 4 && !doubled.compare_exchange_weak(seen, 2 * seen, cuda::memory_order_relaxed)) continue;
  if (++finished == blockDim.x) cells[2] = greatest + doubled;
}

void test_atomic_objects() {
  const array<int> cells(std::vector{0, 1, 0});
  use_atomic_objects<<<1, 40>>>(cells);
  CHECK(cells.read() == std::vector{39, 16, 55});
}

struct entry {
  size_t place;
  int value;
};

/// No barrier lies between the last write, through a pointer that was kept across one, and the read of `best[0]`.
__global__ void find_first_greatest(entry* entries, unsigned count) {
  __shared__ entry best[256];
  const unsigned me = threadIdx.x;
  if (me < count) best[me] = entries[me];
  for (unsigned half = 128; half != 0; half /= 2) {
    __syncthreads();
    if (me >= half || me + half >= count) continue;
    const entry &a = best[me], &b = best[me + half];
    best[me] = a.value < b.value || (a.value == b.value && b.place < a.place) ? b : a;
  }
  if (me == 0) entries[0].place = best[0].place;
}

void test_last_step_without_a_barrier() {
  const array<entry> entries(listed(20, [](int i) { return entry{size_t(i), i == 3 || i == 6}; }));
  find_first_greatest<<<1, 256>>>(entries, 20);
  CHECK(entries.read()[0].place == 3);
}

int main() {
  test_early_returns();
  test_warps();
  test_volatile();
  test_waiting();
  test_atomics();
  test_atomic_objects();
#ifdef __FERRY_CUDA__
  test_lanes_outside_the_mask();
#endif
  test_last_step_without_a_barrier();
  return finish();
}
