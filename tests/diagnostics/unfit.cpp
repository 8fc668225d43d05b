// Types that the library's templates refuse. Each `#ifdef` is one test, whose name is also its FileCheck prefix.
// clang-format off
#include <ferry/algorithm.hpp>

using std::size_t;

void launch([[maybe_unused]] std::vector<float>& v) {
#ifdef OWNING_BUFFER
  // OWNING_BUFFER: error: {{.*}}a buffer's elements are copied as bytes
  // OWNING_BUFFER: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  const ferry::buffer<std::string> names(2);
#endif
#ifdef CONSTANT_TARGET
  // CONSTANT_TARGET: error: {{.*}}the target of a copy must be writable
  // CONSTANT_TARGET: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  ferry::copy(v, std::span<const float>(v));
#endif
#ifdef CONVERTING_COPY
  // CONVERTING_COPY: error: {{.*}}a copy moves bytes and converts nothing
  // CONVERTING_COPY: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  std::vector<int> whole(2); ferry::copy(v, whole);
#endif
#ifdef OWNING_COPY
  // OWNING_COPY: error: {{.*}}would be destroyed twice
  // OWNING_COPY: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  std::vector<std::string> names(2), more(2); ferry::copy(names, more);
#endif
#ifdef LARGE_GRID_SUM
  // LARGE_GRID_SUM: error: {{.*}}grid::reduce takes values of at most 256 bytes
  // LARGE_GRID_SUM: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  ferry::persistent([](ferry::grid g) { std::array<int, 65> x{}; g.reduce(1, x, [](auto a, auto) { return a; }, [&](size_t) { return x; }); });
#endif
#ifdef OWNING_PER_ITEM
  // OWNING_PER_ITEM: error: {{.*}}the elements of a per_item are never destroyed
  // OWNING_PER_ITEM: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  ferry::parallel_groups(1, [](auto) { ferry::per_item<std::string, 2> names; });
#endif
#ifdef MIXED_DIMENSIONS
  // MIXED_DIMENSIONS: error: {{.*}}the groups and their size need the same number of dimensions
  // MIXED_DIMENSIONS: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  ferry::parallel_items(ferry::extent{2, 2}, 4, [](auto) {});
#endif
#ifdef OWNING_SUM
  // OWNING_SUM: error: {{.*}}values that pass between items must be trivially copyable
  // OWNING_SUM: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  ferry::parallel_reduce(2, v, [](auto a, auto) { return a; }, [&](size_t) { return v; });
#endif
#ifdef CONSTANT_SORT
  // CONSTANT_SORT: error: {{.*}}a range that is sorted must be writable
  // CONSTANT_SORT: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  ferry::sort(std::span<const float>(v));
#endif
#ifdef OWNING_SORT
  // OWNING_SORT: error: {{.*}}the elements of a sort must be trivially copyable
  // OWNING_SORT: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  std::vector<std::string> names(2); ferry::sort(names);
#endif
#ifdef FRACTIONAL_BINS
  // FRACTIONAL_BINS: error: {{.*}}a histogram's bins must be integers
  // FRACTIONAL_BINS: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  ferry::histogram(v, v, [](float) { return 0; });
#endif
#ifdef FRACTIONAL_INDEX
  // FRACTIONAL_INDEX: error: {{.*}}a histogram needs a function from an element to the index of its bin
  // FRACTIONAL_INDEX: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  std::vector<int> bins(2); ferry::histogram(v, bins);
#endif
#ifdef TRUNCATING_INIT
  // TRUNCATING_INIT: error: {{.*}}the type of 'init' would truncate
  // TRUNCATING_INIT: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  v[0] = ferry::reduce(v, 0);
#endif
#ifdef TRUNCATING_SUM
  // TRUNCATING_SUM: error: {{.*}}an integer 'init' would truncate
  // TRUNCATING_SUM: unfit.cpp:[[@LINE+1]]:{{[0-9]+}}: note:
  v[0] = ferry::parallel_reduce(v.size(), 0, std::plus<>{}, [&](size_t i) { return v[i]; });
#endif
}
