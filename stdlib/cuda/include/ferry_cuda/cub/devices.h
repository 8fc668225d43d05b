// CUB's device level, over Thrust's. The work takes its room from Ferry's pool, so each call asks the program for one
// byte. A stream, if one is given last, changes nothing.
#pragma once

#include <ferry_cuda/cub/blocks.h>
#include <ferry_cuda/thrust/ordering.h>

namespace cub {

namespace detail {

using device = thrust::detail::device_policy;
namespace steps = thrust::detail::algorithms;
using thrust::detail::raw;
using thrust::detail::value_of;

/// The first of a program's two calls only asks for the size.
template <class Work> cudaError_t run(void* storage, size_t& size, Work work) {
  size = storage ? size : 1;
  try {
    if (storage) work();
    return cudaSuccess;
  } catch (const std::exception&) {
    const cudaError_t code = cudaPeekAtLastError();
    return code == cudaSuccess ? cudaErrorInvalidValue : code;
  }
}

template <class Out, class T> void store_one(Out result, T value) {
  device::each(1, [out = raw(result), value](size_t) { out[0] = value; });
}

template <class T, class At, class Op, class Out> void reduce(size_t count, At at, Op op, T init, Out result) {
  if (count == 0) return store_one(result, init);
  device::fold<T>(count, at, op, [out = raw(result), init, op](const T& sum) mutable { out[0] = op(init, sum); });
}

/// One block for each segment.
template <class T, class In, class Out, class Starts, class Ends, class Op>
__global__ void segment_kernel(In in, Out out, Starts starts, Ends ends, Op op, T init) {
  constexpr int threads = thrust::detail::block_threads;
  const long long first = starts[blockIdx.x], end = ends[blockIdx.x];
  T sum = init;
  for (long long i = first + threadIdx.x; i < end; i += threads)
    sum = i < first + threads ? T(in[i]) : T(op(sum, T(in[i])));
  sum = BlockReduce<T, threads>().Reduce(sum, op, int(::min(end - first, (long long)threads)));
  if (threadIdx.x == 0) out[blockIdx.x] = first < end ? T(op(init, sum)) : init;
}

template <bool Descends, class Key, class Value>
void sort(const Key* keys, Key* sorted_keys, const Value* values, Value* sorted_values, size_t count, int first,
          int last) {
  using word = typename thrust::detail::radix_code<Key>::type;
  constexpr bool has_values = !std::is_same<Value, NullType>::value;
  if (!has_values && first == 0 && last == 8 * sizeof(Key)) {
    steps::copy(device{}, keys, keys + count, sorted_keys);
    if (count != 0) device::sort_numbers<Descends>(count, sorted_keys, nullptr);
    return;
  }
  const device::temporary<word> room(count);
  const device::temporary<unsigned> indices(count);
  device::each(count, [=, codes = room.data(), order = indices.data()](size_t i) {
    codes[i] = sorted_bits(keys[i], Descends, first, last);
    order[i] = unsigned(i);
  });
  thrust::detail::check(count > UINT_MAX ? cudaErrorInvalidValue
                                         : ferry_cuda_sort(room.data(), sizeof(word), indices.data(), count));
  // Programs sort in place, which CUB happens to allow.
  const steps::snapshot<device, const Key*> old_keys(keys, keys + (keys == sorted_keys ? count : 0));
  const steps::snapshot<device, const Value*> old_values(values,
                                                         values + (has_values && values == sorted_values ? count : 0));
  if (old_keys.data()) keys = old_keys.data();
  if (old_values.data()) values = old_values.data();
  device::each(count, [=, order = indices.data()](size_t i) {
    sorted_keys[i] = keys[order[i]];
    if (has_values) sorted_values[i] = values[order[i]];
  });
}

} // namespace detail

#define FERRY_CUB_CALL(name, ...)                                                                                      \
  static cudaError_t name(void* storage, size_t& size, __VA_ARGS__, cudaStream_t = nullptr)
#define FERRY_CUB_RUN(...) return cub::detail::run(storage, size, [&] { __VA_ARGS__; })

struct DeviceReduce {
  template <class In, class Out, class Op, class F, class T>
  FERRY_CUB_CALL(TransformReduce, In from, Out to, size_t count, Op op, F f, T init) {
    using sum = thrust::detail::result_of<Op, T, thrust::detail::result_of<F, detail::value_of<In>>>;
    FERRY_CUB_RUN(
        detail::reduce<sum>(count, [in = detail::raw(from), f](size_t i) mutable { return f(in[i]); }, op, init, to));
  }
  template <class In, class Out, class Op, class T>
  FERRY_CUB_CALL(Reduce, In from, Out to, size_t count, Op op, T init) {
    return TransformReduce(storage, size, from, to, count, op, thrust::identity<>(), init);
  }
  template <class In, class Out> FERRY_CUB_CALL(Sum, In from, Out to, size_t count) {
    return Reduce(storage, size, from, to, count, cub::Sum(), detail::value_of<Out>());
  }
  template <class In, class Out> FERRY_CUB_CALL(Min, In from, Out to, size_t count) {
    return Reduce(storage, size, from, to, count, cub::Min(), std::numeric_limits<detail::value_of<In>>::max());
  }
  template <class In, class Out> FERRY_CUB_CALL(Max, In from, Out to, size_t count) {
    return Reduce(storage, size, from, to, count, cub::Max(), std::numeric_limits<detail::value_of<In>>::lowest());
  }
  template <class In, class Out> FERRY_CUB_CALL(ArgMin, In from, Out to, size_t count) {
    FERRY_CUB_RUN(find_extreme(from, to, count, cub::ArgMin()));
  }
  template <class In, class Out> FERRY_CUB_CALL(ArgMax, In from, Out to, size_t count) {
    FERRY_CUB_RUN(find_extreme(from, to, count, cub::ArgMax()));
  }
  template <class Keys, class KeysOut, class In, class Out, class Runs, class Op>
  FERRY_CUB_CALL(ReduceByKey, Keys keys, KeysOut unique, In from, Out to, Runs runs, Op op, size_t count) {
    FERRY_CUB_RUN(detail::store_one(
        runs,
        detail::steps::reduce_by_key(detail::device{}, keys, keys + count, from, unique, to, Equality(), op).first -
            unique));
  }

private:
  template <class In, class Out, class Op> static void find_extreme(In from, Out to, size_t count, Op op) {
    using found = detail::value_of<Out>;
    if (count != 0)
      detail::device::fold<found>(
          count, [in = detail::raw(from)](size_t i) { return found(i, in[i]); }, op,
          [out = detail::raw(to)](const found& best) { out[0] = best; });
  }
};

struct DeviceSegmentedReduce {
  template <class In, class Out, class Starts, class Ends, class Op, class T>
  FERRY_CUB_CALL(Reduce, In from, Out to, size_t segments, Starts starts, Ends ends, Op op, T init) {
    using namespace thrust::detail;
    using sum = result_of<Op, T, value_of<In>>;
    FERRY_CUB_RUN(
        device_policy::launch(cub::detail::segment_kernel<sum, raw_t<In>, raw_t<Out>, raw_t<Starts>, raw_t<Ends>, Op>,
                              segments, raw(from), raw(to), raw(starts), raw(ends), op, sum(init)));
  }
  template <class In, class Out, class Starts, class Ends>
  FERRY_CUB_CALL(Sum, In from, Out to, size_t segments, Starts starts, Ends ends) {
    return Reduce(storage, size, from, to, segments, starts, ends, cub::Sum(), detail::value_of<Out>());
  }
  template <class In, class Out, class Starts, class Ends>
  FERRY_CUB_CALL(Min, In from, Out to, size_t segments, Starts starts, Ends ends) {
    return Reduce(storage, size, from, to, segments, starts, ends, cub::Min(),
                  std::numeric_limits<detail::value_of<In>>::max());
  }
  template <class In, class Out, class Starts, class Ends>
  FERRY_CUB_CALL(Max, In from, Out to, size_t segments, Starts starts, Ends ends) {
    return Reduce(storage, size, from, to, segments, starts, ends, cub::Max(),
                  std::numeric_limits<detail::value_of<In>>::lowest());
  }
};

struct DeviceScan {
  template <class In, class Out, class Op> FERRY_CUB_CALL(InclusiveScan, In from, Out to, Op op, size_t count) {
    FERRY_CUB_RUN(detail::steps::inclusive_scan(detail::device{}, from, from + count, to, op));
  }
  template <class In, class Out, class Op, class T>
  FERRY_CUB_CALL(ExclusiveScan, In from, Out to, Op op, T init, size_t count) {
    using sum = thrust::detail::result_of<Op, T, detail::value_of<In>>;
    FERRY_CUB_RUN(detail::steps::exclusive_scan(detail::device{}, from, from + count, to, sum(init), op));
  }
  template <class In, class Out> FERRY_CUB_CALL(InclusiveSum, In from, Out to, size_t count) {
    return InclusiveScan(storage, size, from, to, cub::Sum(), count);
  }
  template <class In, class Out> FERRY_CUB_CALL(ExclusiveSum, In from, Out to, size_t count) {
    return ExclusiveScan(storage, size, from, to, cub::Sum(), detail::value_of<In>(), count);
  }
  template <class It> FERRY_CUB_CALL(InclusiveSum, It data, size_t count) {
    return InclusiveSum(storage, size, data, data, count);
  }
  template <class It> FERRY_CUB_CALL(ExclusiveSum, It data, size_t count) {
    return ExclusiveSum(storage, size, data, data, count);
  }
};

struct DeviceSelect {
  template <class In, class Out, class Count, class Test>
  FERRY_CUB_CALL(If, In from, Out to, Count kept, size_t count, Test test) {
    FERRY_CUB_RUN(detail::store_one(kept, detail::steps::copy_if(detail::device{}, from, from + count, to, test) - to));
  }
  template <class In, class Flags, class Out, class Count>
  FERRY_CUB_CALL(Flagged, In from, Flags flags, Out to, Count kept, size_t count) {
    FERRY_CUB_RUN(detail::store_one(
        kept, detail::steps::copy_if(detail::device{}, from, from + count, flags, to, thrust::identity<>()) - to));
  }
  template <class In, class Out, class Count> FERRY_CUB_CALL(Unique, In from, Out to, Count kept, size_t count) {
    FERRY_CUB_RUN(detail::store_one(kept, detail::steps::unique_copy(detail::device{}, from, from + count, to) - to));
  }
};

struct DeviceRunLengthEncode {
  template <class In, class Out, class Lengths, class Runs>
  FERRY_CUB_CALL(Encode, In from, Out unique, Lengths lengths, Runs runs, size_t count) {
    return DeviceReduce::ReduceByKey(storage, size, from, unique,
                                     thrust::make_constant_iterator(detail::value_of<Lengths>(1)), lengths, runs,
                                     cub::Sum(), count);
  }
};

struct DeviceHistogram {
  template <class In, class Counter, class Level>
  FERRY_CUB_CALL(HistogramEven, In from, Counter* counts, int levels, Level low, Level high, size_t count) {
    using wide = typename std::conditional<std::is_integral<Level>::value, long long, Level>::type;
    FERRY_CUB_RUN(thrust::detail::check(cudaMemset(counts, 0, (levels - 1) * sizeof(Counter)));
                  detail::device::each(count, [=, in = detail::raw(from)](size_t i) {
                    const wide sample = in[i], bins = levels - 1;
                    if (sample >= low && sample < high)
                      __atomic_fetch_add(counts + ::min(int((sample - low) * bins / (wide(high) - low)), levels - 2), 1,
                                         __ATOMIC_RELAXED);
                  }));
  }
};

struct DeviceRadixSort {
#define FERRY_CUB_BITS int first = 0, int last = 8 * sizeof(Key)
#define FERRY_CUB_SORTS(Descending, descends)                                                                          \
  template <class Key, class Value>                                                                                    \
  FERRY_CUB_CALL(SortPairs##Descending, const Key* keys, Key* sorted_keys, const Value* values, Value* sorted_values,  \
                 size_t count, FERRY_CUB_BITS) {                                                                       \
    FERRY_CUB_RUN(detail::sort<descends>(keys, sorted_keys, values, sorted_values, count, first, last));               \
  }                                                                                                                    \
  template <class Key>                                                                                                 \
  FERRY_CUB_CALL(SortKeys##Descending, const Key* keys, Key* sorted_keys, size_t count, FERRY_CUB_BITS) {              \
    return SortPairs##Descending<Key, NullType>(storage, size, keys, sorted_keys, nullptr, nullptr, count, first,      \
                                                last);                                                                 \
  }                                                                                                                    \
  template <class Key, class Value>                                                                                    \
  FERRY_CUB_CALL(SortPairs##Descending, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values, size_t count,            \
                 FERRY_CUB_BITS) {                                                                                     \
    FERRY_CUB_RUN(detail::sort<descends>(keys.Current(), keys.Alternate(), values.Current(), values.Alternate(),       \
                                         count, first, last);                                                          \
                  keys.selector ^= 1; values.selector ^= 1);                                                           \
  }                                                                                                                    \
  template <class Key> FERRY_CUB_CALL(SortKeys##Descending, DoubleBuffer<Key>& keys, size_t count, FERRY_CUB_BITS) {   \
    DoubleBuffer<NullType> none;                                                                                       \
    return SortPairs##Descending(storage, size, keys, none, count, first, last);                                       \
  }
  FERRY_CUB_SORTS(, false)
  FERRY_CUB_SORTS(Descending, true)
#undef FERRY_CUB_SORTS
#undef FERRY_CUB_BITS
};

} // namespace cub
