// One small call of each of Thrust's other algorithms, on the host and on the device.
#include "check.hpp"

#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/device_free.h>
#include <thrust/device_malloc.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/generate.h>
#include <thrust/host_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/swap.h>
#include <thrust/tabulate.h>
#include <thrust/transform_scan.h>
#include <thrust/unique.h>

using list = std::vector<int>;

struct is_odd {
  __host__ __device__ bool operator()(int x) const { return x % 2 != 0; }
};
struct seven {
  __host__ __device__ int operator()() const { return 7; }
};
using negate = thrust::negate<int>;

template <class Vector> struct calls {
  const Vector a = list{1, 3, 3, 4, 8}, b = list{3, 4, 4, 9, 9}, places = list{4, 0, 3, 1, 2};
  Vector out = Vector(10), more = Vector(10);

  /// What a call has written, given its end.
  static list up_to(typename Vector::iterator end, Vector& all) {
    list values(end - all.begin());
    thrust::copy(all.begin(), end, values.begin());
    return values;
  }
  list up_to(typename Vector::iterator end) { return up_to(end, out); }
  list five() { return up_to(out.begin() + 5); }

  void write() {
    thrust::tabulate(out.begin(), out.end(), negate());
    CHECK(up_to(thrust::generate_n(thrust::fill_n(out.begin(), 2, 5), 1, seven()) + 1) == list{5, 5, 7, -3});
    thrust::transform_if(a.begin(), a.end(), out.begin(), negate(), is_odd());
    CHECK(five() == list{-1, -3, -3, -3, -4});
    thrust::replace(out.begin(), out.end(), -3, 2);
    thrust::replace_if(out.begin(), out.end(), is_odd(), 0);
    CHECK(five() == list{0, 2, 2, 2, -4});
    CHECK(up_to(thrust::adjacent_difference(a.begin(), a.end(), out.begin())) == list{1, 2, 0, 1, 4});
  }

  void move() {
    CHECK(up_to(thrust::gather(places.begin(), places.end(), a.begin(), out.begin())) == list{8, 1, 4, 3, 3});
    thrust::gather_if(places.begin(), places.end(), a.begin(), b.begin(), out.begin(), is_odd());
    CHECK(five() == list{9, 3, 9, 3, 3});
    thrust::scatter(a.begin(), a.end(), places.begin(), out.begin());
    CHECK(five() == list{3, 4, 8, 3, 1});
    thrust::scatter_if(b.begin(), b.end(), places.begin(), a.begin(), out.begin(), is_odd());
    CHECK(five() == list{4, 4, 8, 4, 3});
    thrust::reverse_copy(a.begin(), a.end(), more.begin());
    thrust::swap_ranges(more.begin(), more.begin() + 2, out.begin());
    thrust::reverse(out.begin(), out.begin() + 5);
    CHECK(five() == list{3, 4, 8, 4, 8} && more[0] == 4);
    const auto negated =
        thrust::make_transform_iterator(thrust::make_permutation_iterator(a.begin(), places.begin()), negate());
    CHECK(up_to(thrust::copy_n(negated, 2, out.begin())) == list{-8, -1});
  }

  void search() {
    CHECK(thrust::find(a.begin(), a.end(), 3) == a.begin() + 1 && thrust::find(a.begin(), a.end(), 2) == a.end());
    CHECK(thrust::find_if(places.begin(), places.end(), is_odd()) == places.begin() + 2);
    CHECK(thrust::any_of(a.begin(), a.end(), is_odd()) && !thrust::all_of(a.begin(), a.end(), is_odd()));
    CHECK(thrust::is_partitioned(a.begin(), a.end(), is_odd()) &&
          !thrust::is_partitioned(b.begin(), b.end(), is_odd()));
    CHECK(thrust::partition_point(a.begin(), a.end(), is_odd()) == a.begin() + 3);
    CHECK(thrust::mismatch(a.begin() + 2, a.end(), b.begin()).second == b.begin() + 2);
    CHECK(thrust::is_sorted(a.begin(), a.end()) &&
          thrust::is_sorted_until(places.begin() + 1, places.end()) == places.begin() + 3);
    const auto extremes = thrust::minmax_element(places.begin(), places.end());
    CHECK(extremes.first == places.begin() + 1 && extremes.second == places.begin());
    const auto threes = thrust::equal_range(a.begin(), a.end(), 3);
    CHECK(threes.first == a.begin() + 1 && threes.second == a.begin() + 3);
    CHECK(up_to(thrust::upper_bound(a.begin(), a.end(), b.begin(), b.end(), out.begin())) == list{3, 4, 4, 5, 5});
  }

  void add() {
    CHECK(thrust::inner_product(a.begin(), a.end(), places.begin(), 100) == 133);
    CHECK(up_to(thrust::inclusive_scan_by_key(b.begin(), b.end(), a.begin(), out.begin())) == list{1, 3, 6, 4, 12});
    CHECK(up_to(thrust::exclusive_scan_by_key(b.begin(), b.end(), a.begin(), out.begin(), 10)) ==
          list{10, 10, 13, 10, 14});
    const thrust::plus<int> plus;
    CHECK(up_to(thrust::transform_inclusive_scan(a.begin(), a.end(), out.begin(), negate(), plus)) ==
          list{-1, -4, -7, -11, -19});
    CHECK(up_to(thrust::transform_exclusive_scan(a.begin(), a.end(), out.begin(), negate(), 1, plus)) ==
          list{1, 0, -3, -6, -10});
  }

  void select() {
    CHECK(up_to(thrust::remove_copy(a.begin(), a.end(), out.begin(), 3)) == list{1, 4, 8});
    CHECK(up_to(thrust::unique_copy(b.begin(), b.end(), out.begin())) == list{3, 4, 9});
    const auto firsts = thrust::unique_by_key_copy(b.begin(), b.end(), places.begin(), out.begin(), more.begin());
    CHECK(up_to(firsts.first) == list{3, 4, 9} && up_to(firsts.second, more) == list{4, 0, 1});
    const auto parts = thrust::partition_copy(b.begin(), b.end(), out.begin(), more.begin(), is_odd());
    CHECK(up_to(parts.first) == list{3, 9, 9} && up_to(parts.second, more) == list{4, 4});
  }

  void merge() {
    CHECK(up_to(thrust::set_union(a.begin(), a.end(), b.begin(), b.end(), out.begin())) ==
          list{1, 3, 3, 4, 4, 8, 9, 9});
    CHECK(up_to(thrust::set_intersection(a.begin(), a.end(), b.begin(), b.end(), out.begin())) == list{3, 4});
    CHECK(up_to(thrust::set_difference(a.begin(), a.end(), b.begin(), b.end(), out.begin())) == list{1, 3, 8});
    const list merged{1, 3, 3, 3, 4, 4, 4, 8, 9, 9};
    CHECK(up_to(thrust::merge(a.begin(), a.end(), b.begin(), b.end(), out.begin())) == merged);
    const auto ends = thrust::merge_by_key(a.begin(), a.end(), b.begin(), b.end(), places.begin(), a.begin(),
                                           out.begin(), more.begin());
    CHECK(up_to(ends.first) == merged && up_to(ends.second, more) == list{4, 0, 3, 1, 1, 3, 3, 2, 4, 8});
  }

  void resize() {
    out.assign(3, 6);
    out.reserve(100);
    out.insert(out.begin() + 1, a.begin(), a.begin() + 2);
    out.pop_back();
    out.shrink_to_fit();
    out.swap(more);
    CHECK(up_to(more.end(), more) == list{6, 1, 3, 6} && more.front() == 6 && out.size() == 10);
    more.clear();
    CHECK(more.empty());
  }

  void run() {
    write();
    move();
    search();
    add();
    select();
    merge();
    resize();
  }
};

int main() {
  calls<thrust::host_vector<int>>().run();
  calls<thrust::device_vector<int>>().run();
  const thrust::device_ptr<int> cells = thrust::device_malloc<int>(2);
  thrust::fill(cells, cells + 2, 5);
  CHECK(thrust::device_pointer_cast(cells.get())[1] == 5);
  thrust::device_free(cells);
  return finish();
}
