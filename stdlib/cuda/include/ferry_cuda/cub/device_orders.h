// More of CUB's device level: partitions, and the sorts that compare keys.
#pragma once

#include <ferry_cuda/cub/devices.h>

namespace cub {

/// Those that are not kept fill the output from its end.
struct DevicePartition {
  template <class In, class Flags, class Out, class Count>
  FERRY_CUB_CALL(Flagged, In from, Flags flags, Out to, Count kept, size_t count) {
    FERRY_CUB_RUN(split(from, flags, to, kept, count));
  }
  template <class In, class Out, class Count, class Test>
  FERRY_CUB_CALL(If, In from, Out to, Count kept, size_t count, Test test) {
    FERRY_CUB_RUN(split(from, thrust::make_transform_iterator(from, test), to, kept, count));
  }

private:
  template <class In, class Flags, class Out, class Count>
  static void split(In from, Flags flags, Out to, Count kept, size_t count) {
    const auto is_marked = [marks = detail::raw(flags)](size_t i) { return marks[i]; };
    const auto put = [in = detail::raw(from), out = detail::raw(to), count](size_t i, size_t rank, bool is_kept) {
      out[is_kept ? rank : count - 1 - rank] = in[i];
    };
    detail::store_one(kept, detail::steps::split<detail::device>(count, is_marked, put));
  }
};

struct DeviceMergeSort {
#define FERRY_CUB_SORTS(Stable)                                                                                        \
  template <class Keys, class Values, class Less>                                                                      \
  FERRY_CUB_CALL(Stable##SortPairs, Keys keys, Values values, size_t count, Less less) {                               \
    FERRY_CUB_RUN(detail::steps::stable_sort_by_key(detail::device{}, keys, keys + count, values, less));              \
  }                                                                                                                    \
  template <class Keys, class Less> FERRY_CUB_CALL(Stable##SortKeys, Keys keys, size_t count, Less less) {             \
    FERRY_CUB_RUN(detail::steps::stable_sort(detail::device{}, keys, keys + count, less));                             \
  }
  FERRY_CUB_SORTS()
  FERRY_CUB_SORTS(Stable)
#undef FERRY_CUB_SORTS
};

namespace detail {

/// One block for each segment gives its elements the segment's start.
template <class Starts, class Ends> __global__ void label_kernel(unsigned* labels, Starts starts, Ends ends) {
  const long long first = starts[blockIdx.x], end = ends[blockIdx.x];
  for (long long i = first + threadIdx.x; i < end; i += blockDim.x) labels[i] = unsigned(first);
}

/// It sorts all elements at once, by their segments and then by their keys. One in no segment is not written.
template <bool Descends, class Key, class Value, class Starts, class Ends>
void sort_segments(const Key* keys, Key* sorted_keys, const Value* values, Value* sorted_values, size_t count,
                   size_t segments, Starts starts, Ends ends, int first, int last) {
  using record = thrust::pair<unsigned, typename thrust::detail::radix_code<Key>::type>;
  constexpr unsigned outside = UINT_MAX;
  if (count == 0) return;
  thrust::detail::check(count >= outside ? cudaErrorInvalidValue : cudaSuccess);
  const device::temporary<unsigned> label_room(count), indices(count);
  const device::temporary<record> record_room(count);
  unsigned *const labels = label_room.data(), *const order = indices.data();
  thrust::detail::check(cudaMemset(labels, 0xff, count * sizeof(unsigned)));
  device::launch(label_kernel<thrust::detail::raw_t<Starts>, thrust::detail::raw_t<Ends>>, segments, labels,
                 raw(starts), raw(ends));
  device::each(count, [=, records = record_room.data()](size_t i) {
    records[i] = record(labels[i] == outside ? unsigned(i) : labels[i], sorted_bits(keys[i], Descends, first, last));
  });
  device::merge_sort(count, record_room.data(), order, thrust::less<record>());
  device::each(count, [=](size_t i) {
    if (labels[i] == outside) return;
    sorted_keys[i] = keys[order[i]];
    if (!std::is_same<Value, NullType>::value) sorted_values[i] = values[order[i]];
  });
}

} // namespace detail

// `Stable` and `Descending` are parts of the names, or empty. `more` says whether the call names a range of bits.
#define FERRY_CUB_SORTS(Stable, Descending, descends, more)                                                            \
  template <class Key, class Value, class Starts, class Ends>                                                          \
  FERRY_CUB_CALL(Stable##SortPairs##Descending, const Key* keys, Key* sorted_keys, const Value* values,                \
                 Value* sorted_values, size_t count, size_t segments, Starts starts, Ends ends more##_PARAMETERS) {    \
    FERRY_CUB_RUN(detail::sort_segments<descends>(keys, sorted_keys, values, sorted_values, count, segments, starts,   \
                                                  ends, more##_ARGUMENTS));                                            \
  }                                                                                                                    \
  template <class Key, class Starts, class Ends>                                                                       \
  FERRY_CUB_CALL(Stable##SortKeys##Descending, const Key* keys, Key* sorted_keys, size_t count, size_t segments,       \
                 Starts starts, Ends ends more##_PARAMETERS) {                                                         \
    FERRY_CUB_RUN(detail::sort_segments<descends, Key, NullType>(keys, sorted_keys, nullptr, nullptr, count, segments, \
                                                                 starts, ends, more##_ARGUMENTS));                     \
  }
#define FERRY_CUB_SOME_BITS_PARAMETERS , int first = 0, int last = 8 * sizeof(Key)
#define FERRY_CUB_SOME_BITS_ARGUMENTS first, last
#define FERRY_CUB_ALL_BITS_PARAMETERS
#define FERRY_CUB_ALL_BITS_ARGUMENTS 0, 8 * sizeof(Key)

struct DeviceSegmentedRadixSort {
  FERRY_CUB_SORTS(, , false, FERRY_CUB_SOME_BITS)
  FERRY_CUB_SORTS(, Descending, true, FERRY_CUB_SOME_BITS)
};

struct DeviceSegmentedSort {
  FERRY_CUB_SORTS(, , false, FERRY_CUB_ALL_BITS)
  FERRY_CUB_SORTS(, Descending, true, FERRY_CUB_ALL_BITS)
  FERRY_CUB_SORTS(Stable, , false, FERRY_CUB_ALL_BITS)
  FERRY_CUB_SORTS(Stable, Descending, true, FERRY_CUB_ALL_BITS)
};

#undef FERRY_CUB_SORTS
#undef FERRY_CUB_SOME_BITS_PARAMETERS
#undef FERRY_CUB_SOME_BITS_ARGUMENTS
#undef FERRY_CUB_ALL_BITS_PARAMETERS
#undef FERRY_CUB_ALL_BITS_ARGUMENTS

} // namespace cub
