// CUB's three levels.
#include "check.hpp"

#include <cub/cub.cuh>

#include <algorithm>

constexpr int threads = 80, items = 3, tile = threads * items;

const std::vector<int> numbers = listed(2 * tile - 7, [](int i) { return i * 7919 % 1009 - 500; });

struct running_total {
  int sum = 0;
  __device__ int operator()(int more) { return (sum += more) - more; }
};

__global__ void scan_and_add(const int* in, int count, int* sums, int* total) {
  using load = cub::BlockLoad<int, threads, items>;
  using scan = cub::BlockScan<int, threads>;
  using reduce = cub::BlockReduce<int, threads>;
  __shared__ union {
    load::TempStorage loading;
    scan::TempStorage scanning;
    reduce::TempStorage reducing;
  } storage;
  running_total before;
  for (int start = 0; start < count; start += tile) {
    int own[items];
    load(storage.loading).Load(in + start, own, count - start, 0);
    const int sum = reduce(storage.reducing).Sum(own);
    if (threadIdx.x == 0) *total += sum;
    __syncthreads();
    scan(storage.scanning).ExclusiveSum(own, own, before);
    __syncthreads();
    cub::StoreDirectBlocked(threadIdx.x, sums + start, own, count - start);
  }
}

__global__ void sort_and_warps(int* keys, int* values, int* of_warps) {
  using sort = cub::BlockRadixSort<int, 64, items, int>;
  __shared__ sort::TempStorage sorting;
  __shared__ cub::WarpScan<int, 8>::TempStorage scanning[8];
  __shared__ cub::WarpReduce<int>::TempStorage reducing[2];
  int own_keys[items], own_values[items], through = 0;
  cub::LoadDirectBlocked(threadIdx.x, keys, own_keys);
  cub::LoadDirectBlocked(threadIdx.x, values, own_values);
  sort(sorting).SortDescendingBlockedToStriped(own_keys, own_values);
  cub::StoreDirectStriped<64>(threadIdx.x, values, own_values);
  cub::WarpScan<int, 8>(scanning[threadIdx.x / 8]).InclusiveSum(1, through);
  const int sum = cub::WarpReduce<int>(reducing[threadIdx.x / 32]).Sum(through, 10 + threadIdx.x / 32);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = sum;
}

void test_blocks_and_warps() {
  const array<int> in(numbers), sums(numbers.size()), total(1), places(counting(64 * items)), of_warps(2);
  scan_and_add<<<1, threads>>>(in, numbers.size(), sums, total);
  std::vector<int> expected(numbers.size());
  std::exclusive_scan(numbers.begin(), numbers.end(), expected.begin(), 0);
  CHECK(sums.read() == expected && total.read()[0] == expected.back() + numbers.back());

  sort_and_warps<<<1, 64>>>(in, places, of_warps);
  expected = counting(64 * items);
  std::stable_sort(expected.begin(), expected.end(), [](int a, int b) { return numbers[a] > numbers[b]; });
  CHECK(places.read() == expected && of_warps.read() == std::vector{39, 42});
}

__global__ void exchange_and_count(int* cells, int* counts) {
  using exchange = cub::BlockExchange<int, 64, items>;
  using breaks = cub::BlockDiscontinuity<int, 64>;
  using histogram = cub::BlockHistogram<int, 64, items, 4>;
  __shared__ cub::Uninitialized<exchange::TempStorage> exchanging;
  __shared__ breaks::TempStorage breaking;
  __shared__ histogram::TempStorage counting;
  int own[items], heads[items], tails[items];
  cub::LoadDirectStriped<64>(threadIdx.x, cells, own);
  exchange(exchanging.Alias()).StripedToBlocked(own, own);
  const auto differ = [](int a, int b) { return a / 10 != b / 10; };
  breaks(breaking).FlagHeads(heads, own, differ);
  __syncthreads();
  breaks(breaking).FlagTails(tails, own, differ, 192);
  for (int n = 0; n < items; ++n) heads[n] += 2 * tails[n];
  histogram(counting).Histogram(heads, counts);
  exchange(exchanging.Alias()).BlockedToWarpStriped(own, own);
  cub::ThreadStore<cub::STORE_CG>(cells + threadIdx.x, cub::ShuffleDown<32>(own[1], 1, 31, ~0U));
}

void test_exchanges() {
  const array<int> cells(counting(64 * items)), counts(4);
  exchange_and_count<<<1, 64>>>(cells, counts);
  const std::vector<int> found = cells.read();
  CHECK(counts.read() == std::vector{153, 20, 19, 0} && found[0] == 33 && found[31] == 63 && found[32] == 129);
}

template <class Call> void call_twice(Call call) {
  size_t size = 0;
  OK(call(nullptr, size));
  OK(call(array<char>(size).data, size));
}

struct is_positive {
  __device__ bool operator()(int x) const { return x > 0; }
};

void test_device() {
  const int count = numbers.size();
  const array<int> in(numbers), out(count), one(1), starts({0, 5, 5, 300}), places(counting(count)),
      sorted_places(count);
  call_twice(
      [&](void* storage, size_t& size) { return cub::DeviceReduce::Min(storage, size, in.data, one.data, count); });
  CHECK(one.read()[0] == *std::min_element(numbers.begin(), numbers.end()));

  call_twice([&](void* storage, size_t& size) {
    return cub::DeviceSegmentedReduce::Sum(storage, size, in.data, out.data, 3, starts.data, starts.data + 1);
  });
  const auto sum = [](int from, int to) { return std::accumulate(&numbers[from], &numbers[to], 0); };
  CHECK(out.read()[0] == sum(0, 5) && out.read()[1] == 0 && out.read()[2] == sum(5, 300));

  call_twice([&](void* storage, size_t& size) {
    return cub::DeviceScan::InclusiveSum(storage, size, in.data, out.data, count);
  });
  CHECK(out.read()[299] == sum(0, 300));

  call_twice([&](void* storage, size_t& size) {
    return cub::DeviceSelect::If(storage, size, in.data, out.data, one.data, count, is_positive());
  });
  std::vector<int> expected, found = out.read();
  std::copy_if(numbers.begin(), numbers.end(), std::back_inserter(expected), [](int x) { return x > 0; });
  found.resize(one.read()[0]);
  CHECK(found == expected);

  call_twice([&](void* storage, size_t& size) {
    return cub::DeviceRadixSort::SortPairs(storage, size, in.data, out.data, places.data, sorted_places.data, count, 2,
                                           5);
  });
  expected = counting(count);
  std::stable_sort(expected.begin(), expected.end(),
                   [](int a, int b) { return (numbers[a] & 28) < (numbers[b] & 28); });
  CHECK(sorted_places.read() == expected);
}

void test_partitions_and_segments() {
  const array<int> in({5, -1, 3, -2, 9, 4, 7}), out(7), kept(1), starts({0, 4}), ends({3, 7});
  call_twice([&](void* storage, size_t& size) {
    return cub::DevicePartition::If(storage, size, in.data, out.data, kept.data, 7, is_positive());
  });
  CHECK(out.read() == std::vector{5, 3, 9, 4, 7, -2, -1} && kept.read()[0] == 5);
  call_twice([&](void* storage, size_t& size) {
    return cub::DeviceSegmentedRadixSort::SortKeysDescending(storage, size, in.data, out.data, 7, 2, starts.data,
                                                             ends.data);
  });
  CHECK(out.read() == std::vector{5, 3, -1, 4, 9, 7, 4});
}

struct is_greater {
  __device__ bool operator()(int a, int b) const { return a > b; }
};

void test_runs_and_orders() {
  const array<int> in({2, 2, 9, 0, 0, 0, 9}), out(7), lengths(7), runs(1), places(counting(7)), starts({0, 3, 7});
  call_twice([&](void* storage, size_t& size) {
    return cub::DeviceRunLengthEncode::Encode(storage, size, in.data, out.data, lengths.data, runs.data, 7);
  });
  CHECK(runs.read()[0] == 4 && out.read()[3] == 9 && lengths.read()[0] == 2 && lengths.read()[2] == 3);

  const array<int> counts(2);
  call_twice([&](void* storage, size_t& size) {
    return cub::DeviceHistogram::HistogramEven(storage, size, in.data, counts.data, 3, 0, 4, 7);
  });
  CHECK(counts.read() == std::vector{3, 2});

  const array<cub::KeyValuePair<int, int>> best(1);
  call_twice(
      [&](void* storage, size_t& size) { return cub::DeviceReduce::ArgMax(storage, size, in.data, best.data, 7); });
  CHECK(best.read()[0].key == 2 && best.read()[0].value == 9);

  call_twice([&](void* storage, size_t& size) {
    return cub::DeviceSegmentedSort::StableSortPairsDescending(storage, size, in.data, out.data, places.data,
                                                               lengths.data, 7, 2, starts.data, starts.data + 1);
  });
  CHECK(lengths.read() == std::vector{2, 0, 1, 6, 3, 4, 5});
  call_twice([&](void* storage, size_t& size) {
    return cub::DeviceMergeSort::StableSortPairs(storage, size, in.data, places.data, 7, is_greater());
  });
  CHECK(places.read() == std::vector{2, 6, 0, 1, 3, 4, 5});
}

struct larger {
  __device__ int operator()(int a, int b) const { return a > b ? a : b; }
};

__global__ void running_maxima(int* cells) {
  using scan = cub::BlockScan<int, 32>;
  using store = cub::BlockStore<int, 32, 2>;
  __shared__ scan::TempStorage scanning;
  __shared__ store::TempStorage storing;
  int own[2];
  const int digit = cub::ThreadLoad<cub::LOAD_CG>(cells + threadIdx.x) % 10;
  scan(scanning).InclusiveScan(digit, own[0], larger());
  own[1] = cub::ShuffleUp<32>(digit, 1, 0, ~0U) + cub::ShuffleIndex<32>(digit, 13, ~0U) * cub::Log2<1000>::VALUE;
  __syncthreads();
  store(storing).Store(cells, own);
}

void test_utilities() {
  const array<int> cells(counting(64));
  running_maxima<<<1, 32>>>(cells);
  CHECK(cells.read() ==
        listed(64, [](int i) { return i % 2 == 0 ? std::min(i / 2, 9) : 30 + std::max(i / 2 - 1, 0) % 10; }));
}

int main() {
  test_runs_and_orders();
  test_utilities();
  test_blocks_and_warps();
  test_exchanges();
  test_device();
  test_partitions_and_segments();
  return finish();
}
