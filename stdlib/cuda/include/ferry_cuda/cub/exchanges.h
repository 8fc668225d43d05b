// More of CUB's block level: the classes that pass items between threads.
#pragma once

#include <ferry_cuda/cub/blocks.h>

namespace cub {

template <class T, int Width, int Items, bool = false, int Height = 1, int Depth = 1>
class BlockExchange : public detail::with_storage<detail::cells<T, Width * Height * Depth * Items>> {
  static constexpr int threads = Width * Height * Depth;
  using row = T[Items];

  // Each gives the place of this thread's item `n`.
  static __device__ int blocked(int n) { return detail::place_of<threads, Items>(ferry_cuda::thread_rank(), n, false); }
  static __device__ int striped(int n) { return detail::place_of<threads, Items>(ferry_cuda::thread_rank(), n, true); }
  static __device__ int warp_striped(int n) {
    return ferry_cuda::thread_rank() / 32 * 32 * Items + n * ::min(threads, 32) + ferry_cuda::lane();
  }

  template <class From, class To> __device__ void exchange(const row& items, row& results, From from, To to) {
#pragma unroll
    for (int n = 0; n < Items; ++n) this->storage[from(n)] = items[n];
    __syncthreads();
#pragma unroll
    for (int n = 0; n < Items; ++n) results[n] = this->storage[to(n)];
  }

public:
  using detail::with_storage<detail::cells<T, threads * Items>>::with_storage;

#define FERRY_CUB_EXCHANGE(name, from, to)                                                                             \
  __device__ void name(const row& items, row& results) { exchange(items, results, from, to); }                         \
  __device__ void name(row& items) { name(items, items); }
  FERRY_CUB_EXCHANGE(BlockedToStriped, blocked, striped)
  FERRY_CUB_EXCHANGE(StripedToBlocked, striped, blocked)
  FERRY_CUB_EXCHANGE(BlockedToWarpStriped, blocked, warp_striped)
  FERRY_CUB_EXCHANGE(WarpStripedToBlocked, warp_striped, blocked)
#undef FERRY_CUB_EXCHANGE

#define FERRY_CUB_SCATTER(name, to)                                                                                    \
  template <class Rank> __device__ void name(const row& items, row& results, const Rank(&ranks)[Items]) {              \
    exchange(items, results, [&](int n) { return ranks[n]; }, to);                                                     \
  }                                                                                                                    \
  template <class Rank> __device__ void name(row& items, const Rank(&ranks)[Items]) { name(items, items, ranks); }
  FERRY_CUB_SCATTER(ScatterToBlocked, blocked)
  FERRY_CUB_SCATTER(ScatterToStriped, striped)
#undef FERRY_CUB_SCATTER
};

/// A last argument is the item before or after the block's. Without one, the outermost item is flagged.
template <class T, int Width, int Height = 1, int Depth = 1>
class BlockDiscontinuity : public detail::with_storage<detail::cells<T, 2 * Width * Height * Depth>> {
  static constexpr int threads = Width * Height * Depth;

public:
  using detail::with_storage<detail::cells<T, 2 * threads>>::with_storage;

  template <int Items, class Flag, class Differ, class... Before>
  __device__ void FlagHeads(Flag (&flags)[Items], T (&items)[Items], Differ differ, Before... before) {
    const int rank = ferry_cuda::thread_rank();
    this->storage[rank] = items[Items - 1];
    __syncthreads();
    flags[0] =
        rank != 0 ? bool(differ(this->storage[rank - 1], items[0])) : (true && ... && differ(T(before), items[0]));
#pragma unroll
    for (int n = 1; n < Items; ++n) flags[n] = differ(items[n - 1], items[n]);
  }
  template <int Items, class Flag, class Differ, class... After>
  __device__ void FlagTails(Flag (&flags)[Items], T (&items)[Items], Differ differ, After... after) {
    const int rank = ferry_cuda::thread_rank(), last = Items - 1;
    this->storage[threads + rank] = items[0];
    __syncthreads();
    flags[last] = rank + 1 != threads ? bool(differ(items[last], this->storage[threads + rank + 1]))
                                      : (true && ... && differ(items[last], T(after)));
#pragma unroll
    for (int n = 0; n < last; ++n) flags[n] = differ(items[n], items[n + 1]);
  }
};

enum BlockHistogramAlgorithm { BLOCK_HISTO_SORT, BLOCK_HISTO_ATOMIC };

template <class T, int Width, int Items, int Bins, BlockHistogramAlgorithm = BLOCK_HISTO_SORT, int Height = 1,
          int Depth = 1>
struct BlockHistogram {
  struct TempStorage {};
  BlockHistogram() = default;
  __device__ explicit BlockHistogram(TempStorage&) {}

  template <class Counter> __device__ void InitHistogram(Counter* counts) const {
    for (int bin = ferry_cuda::thread_rank(); bin < Bins; bin += Width * Height * Depth) counts[bin] = 0;
  }
  template <class Counter> __device__ void Composite(T (&items)[Items], Counter* counts) const {
    for (const T item : items) atomicAdd(counts + item, Counter(1));
  }
  template <class Counter> __device__ void Histogram(T (&items)[Items], Counter* counts) const {
    InitHistogram(counts);
    __syncthreads();
    Composite(items, counts);
  }
};

} // namespace cub
