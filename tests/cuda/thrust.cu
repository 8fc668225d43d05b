// Thrust on the device, beside the standard's algorithms.
#include "check.hpp"

#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/partition.h>
#include <thrust/random.h>
#include <thrust/remove.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>
#include <thrust/zip_function.h>

#include <algorithm>

template <class T> std::vector<T> read(const thrust::device_vector<T>& elements) {
  std::vector<T> values(elements.size());
  thrust::copy(elements.begin(), elements.end(), values.begin());
  return values;
}

// Several blocks of a scan, and a last one that is not full.
const std::vector<int> numbers = listed(5000, [](int i) { return i * 7919 % 1009 - 500; });

struct product_of_both {
  template <class Tuple> __device__ void operator()(Tuple both) { thrust::get<1>(both) *= thrust::get<0>(both); }
};
struct by_last_digit {
  __host__ __device__ bool operator()(int a, int b) const { return (a + 1000) % 10 < (b + 1000) % 10; }
};
struct is_odd {
  __host__ __device__ bool operator()(int x) const { return x % 2 != 0; }
};

void test_containers_and_iterators() {
  thrust::device_vector<float> values(3, 2);
  values.push_back(5);
  values[0] = values[3] + 1;
  const auto zipped = thrust::make_zip_iterator(thrust::make_tuple(thrust::counting_iterator<int>(1), values.begin()));
  thrust::for_each(zipped, zipped + 4, product_of_both());
  thrust::transform(values.rbegin(), values.rbegin() + 2, values.rbegin(), thrust::placeholders::_1 * 2 + 1);
  const thrust::host_vector<double> converted = values;
  CHECK(converted.size() == 4 && converted[0] == 6 && converted[1] == 4 && converted[2] == 13 && converted[3] == 41);

  thrust::default_random_engine engine;
  engine.discard(9999);
  CHECK(engine() == 399268537);
}

void test_reductions() {
  const thrust::device_vector<int> own = numbers;
  const int* const plain = thrust::raw_pointer_cast(own.data());
  CHECK(thrust::transform_reduce(thrust::device, plain, plain + 5000, thrust::negate<int>(), 7LL,
                                 thrust::plus<long long>()) == 7 - std::accumulate(numbers.begin(), numbers.end(), 0));
  CHECK(thrust::max_element(own.begin(), own.end()) - own.begin() ==
        std::max_element(numbers.begin(), numbers.end()) - numbers.begin());
  CHECK(thrust::reduce(numbers.begin(), numbers.begin() + 2) == numbers[0] + numbers[1]);
}

void test_scans() {
  thrust::device_vector<int> own = numbers;
  std::vector<int> expected = numbers;
  thrust::exclusive_scan(own.begin(), own.end(), own.begin(), 3);
  std::exclusive_scan(expected.begin(), expected.end(), expected.begin(), 3);
  CHECK(read(own) == expected);
  thrust::inclusive_scan(own.begin(), own.end(), own.begin(), thrust::maximum<int>());
  std::inclusive_scan(expected.begin(), expected.end(), expected.begin(), [](int a, int b) { return std::max(a, b); });
  CHECK(read(own) == expected);

  own = expected = numbers;
  own.erase(thrust::remove_if(own.begin(), own.end(), is_odd()), own.end());
  expected.erase(std::remove_if(expected.begin(), expected.end(), is_odd()), expected.end());
  CHECK(read(own) == expected);
}

void test_first_of_each_key() {
  thrust::device_vector<int> keys(std::vector{4, 4, 7, 4}), values(std::vector{1, 2, 3, 4});
  const auto ends = thrust::unique_by_key(keys.begin(), keys.end(), values.begin());
  keys.erase(ends.first, keys.end());
  values.erase(ends.second, values.end());
  CHECK(read(keys) == std::vector{4, 7, 4} && read(values) == std::vector{1, 3, 4});
}

void test_sets_and_partitions() {
  const thrust::device_vector<int> a(std::vector{1, 2, 2, 2, 5}), b(std::vector{2, 3, 5, 5});
  thrust::device_vector<int> found(9);
  found.erase(thrust::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(), found.begin()), found.end());
  CHECK(read(found) == std::vector{1, 2, 2, 3, 5});
  CHECK(thrust::stable_partition(found.begin(), found.end(), a.begin(), is_odd()) == found.begin() + 2);
  CHECK(read(found) == std::vector{1, 5, 2, 2, 3});
  const auto both = thrust::make_zip_iterator(a.begin(), found.begin());
  thrust::transform(both, both + 5, thrust::make_transform_output_iterator(found.begin(), thrust::negate<int>()),
                    thrust::make_zip_function(thrust::plus<int>()));
  CHECK(read(found) == std::vector{-2, -7, -4, -4, -8});
}

void test_sorts() {
  thrust::device_vector<int> keys = numbers, places(5000);
  thrust::sequence(places.begin(), places.end());
  thrust::stable_sort_by_key(keys.begin(), keys.end(), places.begin(), by_last_digit());
  std::vector<int> order = counting(5000);
  std::stable_sort(order.begin(), order.end(), [](int a, int b) { return by_last_digit()(numbers[a], numbers[b]); });
  CHECK(read(places) == order);

  thrust::device_vector<float> reals(numbers.begin(), numbers.end());
  std::vector<float> expected(numbers.begin(), numbers.end());
  thrust::sort(reals.begin(), reals.end(), thrust::greater<float>());
  std::sort(expected.rbegin(), expected.rend());
  CHECK(read(reals) == expected);
  CHECK(thrust::lower_bound(reals.begin(), reals.end(), 0.F, thrust::greater<float>()) - reals.begin() ==
        std::count_if(numbers.begin(), numbers.end(), [](int x) { return x > 0; }));

  const auto ends = thrust::reduce_by_key(reals.begin(), reals.end(), thrust::make_constant_iterator(1),
                                          thrust::make_discard_iterator(), places.begin());
  places.resize(ends.second - places.begin());
  CHECK(read(places) ==
        listed(1009, [](int i) { return static_cast<int>(std::count(numbers.begin(), numbers.end(), 508 - i)); }));
}

__global__ void sort_each(int* rows) { thrust::sort(thrust::seq, rows + 3 * threadIdx.x, rows + 3 * threadIdx.x + 3); }

int main() {
  test_containers_and_iterators();
  test_reductions();
  test_scans();
  test_first_of_each_key();
  test_sets_and_partitions();
  test_sorts();
  const array<int> rows({3, 1, 2, 9, 8, 7});
  sort_each<<<1, 2>>>(rows);
  CHECK(rows.read() == std::vector{1, 2, 3, 7, 8, 9});
  return finish();
}
