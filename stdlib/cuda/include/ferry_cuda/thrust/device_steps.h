// The steps of host_steps.h on the device. Only a CUDA kernel can call a `__device__` function object, so these are
// such kernels; but Ferry's own algorithms sort numbers.
#pragma once

#include <ferry_cuda/library.h>
#include <ferry_cuda/thrust/host_steps.h>

namespace thrust {
namespace detail {

constexpr unsigned block_threads = 256, most_blocks = 1024;

#ifdef __CUDA__
template <class F> __global__ void each_kernel(size_t count, F f) {
  const size_t i = size_t(blockIdx.x) * block_threads + threadIdx.x;
  if (i < count) f(i);
}

template <class T> __device__ T* cell_for_each_thread() {
  __shared__ __align__(alignof(T) < 16 ? alignof(T) : 16) char bytes[block_threads * sizeof(T)];
  return reinterpret_cast<T*>(bytes);
}

/// Each block gives `put` the sum of its share, which is not empty.
template <class T, class At, class Op, class Put> __global__ void fold_kernel(size_t count, At at, Op op, Put put) {
  T* const sums = cell_for_each_thread<T>();
  const size_t start = size_t(blockIdx.x) * block_threads, stride = size_t(gridDim.x) * block_threads;
  const unsigned holders = unsigned(::min(count - start, size_t(block_threads))), me = threadIdx.x;
  if (me < holders) {
    T sum = at(start + me);
    for (size_t i = start + me + stride; i < count; i += stride) sum = op(sum, T(at(i)));
    sums[me] = sum;
  }
  for (unsigned half = block_threads / 2; half != 0; half /= 2) {
    __syncthreads();
    if (me < half && me + half < holders) sums[me] = op(sums[me], sums[me + half]);
  }
  if (me == 0) put(sums[0]);
}

constexpr unsigned scan_run = 8, scan_tile = scan_run * block_threads;

/// Scans `count` elements from `first` on, at most a tile of them, after `carry` unless `first` is where they start.
/// Returns the sum so far.
template <class T, class At, class Op, class Put>
__device__ T scan_one_tile(size_t first, unsigned count, bool has_carry, T carry, At& at, Op& op, Put put) {
  T* const sums = cell_for_each_thread<T>();
  const unsigned me = threadIdx.x, start = me * scan_run, holders = (count + scan_run - 1) / scan_run;
  T own[scan_run], sum = carry;
#pragma unroll
  for (unsigned n = 0; n < scan_run; ++n)
    if (start + n < count) {
      own[n] = at(first + start + n);
      sum = n != 0 || (me == 0 && has_carry) ? T(op(sum, own[n])) : own[n];
    }
  for (unsigned step = 1; step < block_threads; step *= 2) {
    sums[me] = sum;
    __syncthreads();
    if (me >= step && me < holders) sum = op(sums[me - step], sum);
    __syncthreads();
  }
  sums[me] = sum;
  __syncthreads();
  T before = me == 0 ? carry : sums[me - 1];
  const T total = sums[holders - 1];
  __syncthreads();
#pragma unroll
  for (unsigned n = 0; n < scan_run; ++n)
    if (start + n < count) {
      const T through = start + n != 0 || has_carry ? T(op(before, own[n])) : own[n];
      put(first + start + n, before, through);
      before = through;
    }
  return total;
}

/// Each block has `length` elements in a row. A first launch leaves their sums in `totals`, and a second one `writes`.
template <class T, class At, class Op, class Put>
__global__ void scan_kernel(size_t count, size_t length, T* totals, bool writes, At at, Op op, Put put) {
  const size_t first = blockIdx.x * length, end = ::min(first + length, count);
  const bool has_earlier = writes && blockIdx.x != 0;
  auto total_at = [totals](size_t i) { return totals[i]; };
  T carry{};
  if (has_earlier)
    carry = scan_one_tile<T>(0, blockIdx.x, false, carry, total_at, op, [](size_t, const T&, const T&) {});
  for (size_t start = first; start < end; start += scan_tile)
    carry = scan_one_tile<T>(start, unsigned(::min(end - start, size_t(scan_tile))), has_earlier || start != first,
                             carry, at, op, [&](size_t i, const T& before, const T& through) {
                               if (writes) put(i, before, through);
                             });
  if (!writes && threadIdx.x == 0) totals[blockIdx.x] = carry;
}
#endif

/// Unsigned integers in the order of the numbers, and the way back.
template <class Key> struct radix_code {
  using type = typename std::conditional<(sizeof(Key) <= 4), unsigned, unsigned long long>::type;
  static constexpr type sign = type(1) << (8 * sizeof(Key) - 1);

  static FERRY_THRUST type encode(Key key) {
    if constexpr (std::is_floating_point<Key>::value) {
      const type bits = __builtin_bit_cast(type, key);
      return bits & sign ? ~bits : bits | sign;
    } else {
      return (type(key) ^ (std::is_signed<Key>::value ? sign : 0)) & (sign | (sign - 1));
    }
  }
  static FERRY_THRUST Key decode(type code) {
    if constexpr (std::is_floating_point<Key>::value)
      return __builtin_bit_cast(Key, code & sign ? code ^ sign : ~code);
    else
      return Key(code ^ (std::is_signed<Key>::value ? sign : 0));
  }
};

template <class Less, class Key, template <class> class Order>
constexpr bool is_order =
    std::is_arithmetic<Key>::value && (std::is_same<Less, Order<Key>>::value || std::is_same<Less, Order<void>>::value);

/// A device's streams are one queue, so a policy need not remember one.
struct device_policy : policy {
  device_policy on(cudaStream_t) const { return {}; }
  template <class Allocator> device_policy operator()(Allocator&&) const { return {}; }

  template <class T> class temporary {
  public:
    explicit temporary(size_t count) { check(cudaMallocAsync(&data_, count * sizeof(T), nullptr)); }
    temporary(const temporary&) = delete;
    ~temporary() { cudaFreeAsync(data_, nullptr); }
    FERRY_THRUST T* data() const { return data_; }

  private:
    T* data_ = nullptr;
  };

  template <class T> static T read(const T* element) { return device_reference<const T>(element); }

#ifdef __CUDA__
  /// An earlier error that the program has not looked at is not this launch's.
  template <class... Parameters, class... Arguments>
  static void launch(void (*kernel)(Parameters...), size_t blocks, Arguments... arguments) {
    static_assert((std::is_same<Parameters, Arguments>::value && ...), "the arguments are passed as their bytes");
    void* places[] = {__builtin_addressof(arguments)...};
    if (blocks != 0) check(cudaLaunchKernel(kernel, unsigned(blocks), block_threads, places));
  }

  template <class F> static void each(size_t count, F f) {
    launch(each_kernel<F>, (count + block_threads - 1) / block_threads, count, f);
  }

  template <class T, class At, class Op, class Put> static void fold(size_t count, At at, Op op, Put put) {
    const size_t blocks = ::min((count + block_threads - 1) / block_threads, size_t(most_blocks));
    const temporary<T> room(blocks);
    const block_sum<T> keep{room.data()};
    const element_at<T> sum_at{room.data()};
    launch(fold_kernel<T, At, Op, block_sum<T>>, blocks, count, at, op, keep);
    launch(fold_kernel<T, element_at<T>, Op, Put>, 1, blocks, sum_at, op, put);
  }

  template <class T, class At, class Op, class Put> static void scan(size_t count, At at, Op op, Put put) {
    if (count == 0) return;
    const size_t length = ((count - 1) / scan_tile / most_blocks + 1) * scan_tile, blocks = (count - 1) / length + 1;
    const temporary<T> totals(blocks);
    for (const bool writes : {false, true})
      launch(scan_kernel<T, At, Op, Put>, blocks - !writes, count, length, totals.data(), writes, at, op, put);
  }

  template <class Keys, class Values, class Less> static void sort(size_t count, Keys keys, Values values, Less less) {
    using Key = value_of<Keys>;
    constexpr bool has_values = !std::is_same<Values, no_values>::value;
    constexpr bool ascends = is_order<Less, Key, std::less>, descends = is_order<Less, Key, std::greater>;
    if (count < 2) return;
    if (count > UINT_MAX) check(cudaErrorInvalidValue);
    const temporary<unsigned> order(has_values ? count : 0);
    if constexpr (ascends || descends)
      sort_numbers<descends>(count, keys, order.data());
    else
      merge_sort(count, keys, order.data(), less);
    if constexpr (has_values) gather_in_place(count, values, order.data());
  }

  /// Each element becomes the one that `order` names in its place.
  template <class It> static void gather_in_place(size_t count, It elements, const unsigned* order) {
    const temporary<value_of<It>> room(count);
    value_of<It>* const copies = room.data();
    each(count, [=](size_t i) { copies[i] = elements[order[i]]; });
    each(count, [=](size_t i) { elements[i] = copies[i]; });
  }

  /// These two leave each key's old index in `order`, unless that is null.
  template <bool Descends, class Keys> static void sort_numbers(size_t count, Keys keys, unsigned* order) {
    using code = radix_code<value_of<Keys>>;
    const temporary<typename code::type> room(count);
    typename code::type *const codes = room.data(), flip = Descends ? -1 : 0;
    each(count, [=](size_t i) {
      codes[i] = code::encode(keys[i]) ^ flip;
      if (order) order[i] = unsigned(i);
    });
    check(ferry_cuda_sort(codes, sizeof *codes, order, count));
    each(count, [=](size_t i) { keys[i] = code::decode(codes[i] ^ flip); });
  }

  /// In each pass, an element finds its rank in the neighbouring run by bisection.
  template <class Keys, class Less> static void merge_sort(size_t count, Keys keys, unsigned* order, Less less) {
    using record = pair<value_of<Keys>, unsigned>;
    const temporary<record> first_room(count), second_room(count);
    record *from = first_room.data(), *to = second_room.data();
    each(count, [=](size_t i) { from[i] = record(keys[i], unsigned(i)); });
    for (size_t width = 1; width < count; width *= 2, std::swap(from, to))
      each(count, [=](size_t i) mutable {
        const size_t run = i & -width, other = run ^ width;
        record own = from[i];
        const size_t rank = detail::partition_point(other < count ? ::min(width, count - other) : 0, [&](size_t n) {
          return other < run ? !less(own.first, from[other + n].first) : bool(less(from[other + n].first, own.first));
        });
        to[(run & ~width) + (i - run) + rank] = own;
      });
    each(count, [=](size_t i) {
      keys[i] = from[i].first;
      if (order) order[i] = from[i].second;
    });
  }

  template <class T> struct block_sum {
    T* sums;
    __device__ void operator()(const T& sum) const { sums[blockIdx.x] = sum; }
  };
  template <class T> struct element_at {
    const T* elements;
    __device__ T operator()(size_t i) const { return elements[i]; }
  };
#endif
};

} // namespace detail

constexpr detail::device_policy device{};
namespace cuda {
constexpr detail::device_policy par{}, par_nosync{};
}
namespace system {
namespace cuda = thrust::cuda;
}

} // namespace thrust
