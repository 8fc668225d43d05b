// CUB's block level. Each class has one algorithm, whichever the program names.
#pragma once

#include <ferry_cuda/cub/warps.h>
#include <ferry_cuda/thrust/device_steps.h>

namespace cub {

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT,
  BLOCK_LOAD_STRIPED,
  BLOCK_LOAD_VECTORIZE,
  BLOCK_LOAD_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT,
  BLOCK_STORE_STRIPED,
  BLOCK_STORE_VECTORIZE,
  BLOCK_STORE_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};

namespace detail {

template <class Storage> class with_storage {
public:
  using TempStorage = Storage;
  __device__ explicit with_storage(Storage& given) : storage(given) {}
  __device__ with_storage() : storage(own()) {}

protected:
  Storage& storage;

private:
  static __device__ Storage& own() {
    __shared__ Storage only;
    return only;
  }
};

template <int Threads> constexpr int warps_in = (Threads + 31) / 32;

/// The lanes of this thread's warp. The last may have fewer.
template <int Threads> __device__ unsigned own_warp() {
  return Threads % 32 == 0 || ferry_cuda::thread_rank() < Threads / 32 * 32 ? ~0U : (1U << Threads % 32) - 1;
}

/// Where a thread's item lies: its own in a row, or each a block's width from the next.
template <int Threads, int Items> __device__ int place_of(int rank, int item, bool is_striped) {
  return is_striped ? item * Threads + rank : rank * Items + item;
}

template <int Threads, bool IsStriped, class It, class T, int Items>
__device__ void load(int rank, It from, T (&items)[Items], int valid) {
#pragma unroll
  for (int n = 0; n < Items; ++n)
    if (const int at = place_of<Threads, Items>(rank, n, IsStriped); at < valid) items[n] = from[at];
}
template <int Threads, bool IsStriped, class It, class T, int Items>
__device__ void store(int rank, It to, T (&items)[Items], int valid) {
#pragma unroll
  for (int n = 0; n < Items; ++n)
    if (const int at = place_of<Threads, Items>(rank, n, IsStriped); at < valid) to[at] = items[n];
}

} // namespace detail

template <class It, class T, int Items>
__device__ void LoadDirectBlocked(int rank, It from, T (&items)[Items], int valid = INT_MAX) {
  detail::load<0, false>(rank, from, items, valid);
}
template <int Threads, class It, class T, int Items>
__device__ void LoadDirectStriped(int rank, It from, T (&items)[Items], int valid = INT_MAX) {
  detail::load<Threads, true>(rank, from, items, valid);
}
template <class It, class T, int Items>
__device__ void StoreDirectBlocked(int rank, It to, T (&items)[Items], int valid = INT_MAX) {
  detail::store<0, false>(rank, to, items, valid);
}
template <int Threads, class It, class T, int Items>
__device__ void StoreDirectStriped(int rank, It to, T (&items)[Items], int valid = INT_MAX) {
  detail::store<Threads, true>(rank, to, items, valid);
}

template <class T, int Width, int Items, BlockLoadAlgorithm Way = BLOCK_LOAD_DIRECT, int Height = 1, int Depth = 1>
struct BlockLoad {
  struct TempStorage {};
  BlockLoad() = default;
  __device__ explicit BlockLoad(TempStorage&) {}

  template <class It> __device__ void Load(It from, T (&items)[Items], int valid = INT_MAX) const {
    detail::load<Width * Height * Depth, Way == BLOCK_LOAD_STRIPED>(ferry_cuda::thread_rank(), from, items, valid);
  }
  template <class It, class Default>
  __device__ void Load(It from, T (&items)[Items], int valid, Default otherwise) const {
    for (T& item : items) item = otherwise;
    Load(from, items, valid);
  }
};

template <class T, int Width, int Items, BlockStoreAlgorithm Way = BLOCK_STORE_DIRECT, int Height = 1, int Depth = 1>
struct BlockStore {
  struct TempStorage {};
  BlockStore() = default;
  __device__ explicit BlockStore(TempStorage&) {}

  template <class It> __device__ void Store(It to, T (&items)[Items], int valid = INT_MAX) const {
    detail::store<Width * Height * Depth, Way == BLOCK_STORE_STRIPED>(ferry_cuda::thread_rank(), to, items, valid);
  }
};

template <class T, int Width, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Height = 1, int Depth = 1>
class BlockReduce : public detail::with_storage<detail::cells<T, detail::warps_in<Width * Height * Depth>>> {
  static constexpr int threads = Width * Height * Depth;

public:
  using detail::with_storage<detail::cells<T, detail::warps_in<threads>>>::with_storage;

  /// Only the first thread gets the result.
  template <class Op> __device__ T Reduce(T value, Op op, int valid = threads) {
    const int rank = ferry_cuda::thread_rank(), lane = rank % 32;
    valid = ::min(valid, threads);
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
      const T other = ferry_cuda::shuffle<ferry_cuda::shuffle_down>(detail::own_warp<threads>(), value, step, 32);
      if (lane + step < 32 && rank + step < valid) value = op(value, other);
    }
    if (lane == 0) this->storage[rank / 32] = value;
    __syncthreads();
    if (rank == 0)
      for (int warp = 1; warp * 32 < valid; ++warp) value = op(value, this->storage[warp]);
    return value;
  }
  template <int Items, class Op> __device__ T Reduce(T (&items)[Items], Op op) {
    T sum = items[0];
#pragma unroll
    for (int n = 1; n < Items; ++n) sum = op(sum, items[n]);
    return Reduce(sum, op);
  }
  __device__ T Sum(T value, int valid = threads) { return Reduce(value, cub::Sum(), valid); }
  template <int Items> __device__ T Sum(T (&items)[Items]) { return Reduce(items, cub::Sum()); }
};

/// Each function takes one value or an array of them. Its last argument, if any, receives the block's total; or is a
/// function that is given the total in the first warp, and gives what comes before the block.
template <class T, int Width, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Height = 1, int Depth = 1>
class BlockScan : public detail::with_storage<detail::cells<T, detail::warps_in<Width * Height * Depth> + 1>> {
  static constexpr int threads = Width * Height * Depth, warps = detail::warps_in<threads>;

public:
  using detail::with_storage<detail::cells<T, warps + 1>>::with_storage;

  template <class In, class Out, class Op, class... Last>
  __device__ void InclusiveScan(const In& values, Out& results, Op op, Last&... last) {
    scan<true>(values, results, op, nullptr, last...);
  }
  template <class In, class Out, class Init, class Op, class... Last,
            class = typename std::enable_if<std::is_convertible<Init, T>::value>::type>
  __device__ void ExclusiveScan(const In& values, Out& results, Init given, Op op, Last&... last) {
    const T init = given;
    scan<false>(values, results, op, &init, last...);
  }
  template <class In, class Out, class Op, class... Last,
            typename std::enable_if<!std::is_convertible<Op, T>::value, int>::type = 0>
  __device__ void ExclusiveScan(const In& values, Out& results, Op op, Last&... last) {
    scan<false>(values, results, op, nullptr, last...);
  }
  template <class In, class Out, class... Last>
  __device__ void InclusiveSum(const In& values, Out& results, Last&... last) {
    InclusiveScan(values, results, cub::Sum(), last...);
  }
  template <class In, class Out, class... Last>
  __device__ void ExclusiveSum(const In& values, Out& results, Last&... last) {
    ExclusiveScan(values, results, T(), cub::Sum(), last...);
  }

private:
  /// A sum of no elements, or of some.
  struct prefix {
    bool exists;
    T sum;
    template <class Op> __device__ prefix then(const T& next, Op& op) const {
      return {true, exists ? T(op(sum, next)) : next};
    }
  };

  template <bool Includes, class In, class Op, class... Last>
  __device__ void scan(const In& value, T& result, Op op, const T* init, Last&... last) {
    const T values[1] = {T(value)};
    T results[1];
    scan<Includes>(values, results, op, init, last...);
    result = results[0];
  }

  template <bool Includes, int Items, class Op, class... Last>
  __device__ void scan(const T (&values)[Items], T (&results)[Items], Op op, const T* init, Last&... last) {
    const int rank = ferry_cuda::thread_rank(), lane = rank % 32;
    const auto from_below = [](int step, T value) {
      return ferry_cuda::shuffle<ferry_cuda::shuffle_up>(detail::own_warp<threads>(), value, step, 32);
    };
    T through = values[0];
#pragma unroll
    for (int n = 1; n < Items; ++n) through = op(through, values[n]);
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
      const T other = from_below(step, through);
      if (lane >= step) through = op(other, through);
    }
    const T in_warp = from_below(1, through);
    if (lane == 31 || rank == threads - 1) this->storage[rank / 32] = through;
    __syncthreads();

    prefix earlier_warps{false, through}, total = earlier_warps;
    for (int warp = 0; warp < warps; ++warp) {
      if (warp == rank / 32) earlier_warps = total;
      total = total.then(this->storage[warp], op);
    }
    prefix before{init != nullptr, init ? *init : through};
    (report(total.sum, before, last), ...);
    if (earlier_warps.exists) before = before.then(earlier_warps.sum, op);
    if (lane != 0) before = before.then(in_warp, op);
#pragma unroll
    for (int n = 0; n < Items; ++n) {
      const prefix next = before.then(values[n], op);
      results[n] = Includes ? next.sum : before.sum;
      before = next;
    }
  }

  __device__ void report(const T& total, prefix&, T& receiver) { receiver = total; }
  template <class Callback> __device__ void report(const T& total, prefix& start, Callback& callback) {
    if (ferry_cuda::thread_rank() < 32) {
      const T given = callback(total);
      if (ferry_cuda::thread_rank() == 0) this->storage[warps] = given;
    }
    __syncthreads();
    start = {true, this->storage[warps]};
  }
};

namespace detail {
/// The bits from `first` up to `last` of a key's code, for a sort in either direction.
template <class Key> __host__ __device__ auto sorted_bits(Key key, bool descends, int first, int last) {
  const auto code = thrust::detail::radix_code<Key>::encode(key);
  using word = typename thrust::detail::radix_code<Key>::type;
  if (first == last) return word(0);
  const int bits_above = 8 * sizeof(word) - last;
  const word at_top = (descends ? ~code : code) << bits_above;
  return word(at_top >> (bits_above + first));
}

template <class Key, class Value, int Count> union sort_storage {
  cells<Key, Count> keys;
  cells<Value, Count> values;
};
} // namespace detail

/// A stable merge sort, in which each item finds its rank in the neighbouring run by bisection.
template <class Key, int Width, int Items, class Value = NullType, int = 4, bool = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS, cudaSharedMemConfig = cudaSharedMemBankSizeFourByte,
          int Height = 1, int Depth = 1>
class BlockRadixSort : public detail::with_storage<detail::sort_storage<Key, Value, Width * Height * Depth * Items>> {
  static constexpr int threads = Width * Height * Depth, count = threads * Items, key_bits = 8 * sizeof(Key);

public:
  using detail::with_storage<detail::sort_storage<Key, Value, count>>::with_storage;

#define FERRY_CUB_SORT(name, descends, is_striped)                                                                     \
  __device__ void name(Key(&keys)[Items], int first = 0, int last = key_bits) {                                        \
    sort(keys, nullptr, descends, is_striped, first, last);                                                            \
  }                                                                                                                    \
  __device__ void name(Key(&keys)[Items], Value(&values)[Items], int first = 0, int last = key_bits) {                 \
    sort(keys, values, descends, is_striped, first, last);                                                             \
  }
  FERRY_CUB_SORT(Sort, false, false)
  FERRY_CUB_SORT(SortDescending, true, false)
  FERRY_CUB_SORT(SortBlockedToStriped, false, true)
  FERRY_CUB_SORT(SortDescendingBlockedToStriped, true, true)
#undef FERRY_CUB_SORT

private:
  template <class T, class Cells> static __device__ void put(Cells& cells, const T* items, const int (&places)[Items]) {
    __syncthreads();
#pragma unroll
    for (int n = 0; n < Items; ++n) cells[places[n]] = items[n];
    __syncthreads();
  }
  template <class T, class Cells>
  static __device__ void arrange(Cells& cells, T* items, const int (&places)[Items], bool is_striped) {
    put(cells, items, places);
#pragma unroll
    for (int n = 0; n < Items; ++n)
      items[n] = cells[detail::place_of<threads, Items>(ferry_cuda::thread_rank(), n, is_striped)];
  }

  /// The items stay in their threads until the end, and only their places change.
  __device__ void sort(Key* keys, Value* values, bool descends, bool is_striped, int first, int last) {
    int places[Items];
#pragma unroll
    for (int n = 0; n < Items; ++n) places[n] = ferry_cuda::thread_rank() * Items + n;
    for (int width = 1; width < count; width *= 2) {
      put(this->storage.keys, keys, places);
#pragma unroll
      for (int n = 0; n < Items; ++n) {
        const int run = places[n] & -width, other = run ^ width;
        const auto own = detail::sorted_bits(keys[n], descends, first, last);
        const size_t rank = thrust::detail::partition_point(::max(::min(width, count - other), 0), [&](size_t i) {
          const auto theirs = detail::sorted_bits(this->storage.keys[other + i], descends, first, last);
          return other < run ? theirs <= own : theirs < own;
        });
        places[n] += int(rank) - (run & width);
      }
    }
    arrange(this->storage.keys, keys, places, is_striped);
    if (values) arrange(this->storage.values, values, places, is_striped);
  }
};

} // namespace cub
