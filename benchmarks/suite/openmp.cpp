// The suite's problems in OpenMP. What has work-groups on the other sides is plain loops here.
#include "workload.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <omp.h>

#define KERNEL [[gnu::always_inline]] inline
#define UNROLL _Pragma("unroll")

namespace {

template <auto Body, class... Arguments> void for_each(int size, Arguments... arguments) {
#pragma omp parallel for simd
  for (int i = 0; i < size; ++i) Body(i, arguments...);
}
template <auto Body, class... Arguments> void for_each_2d(int rows, int columns, Arguments... arguments) {
#pragma omp parallel for
  for (int y = 0; y < rows; ++y)
#pragma omp simd
    for (int x = 0; x < columns; ++x) Body(y, x, arguments...);
}

template <class T> void add_atomically(T& sum, T value) {
  std::atomic_ref(sum).fetch_add(value, std::memory_order_relaxed);
}

} // namespace

#include "group_loops.hpp"
#include "problems.hpp"

suite::side suite::baseline_side() {
  const auto allocate = [](std::size_t bytes) {
    constexpr std::align_val_t line{64};
    return std::shared_ptr<void>(operator new(bytes, line), [](void* memory) { operator delete(memory, line); });
  };
  const auto copy = [](void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); };
  const auto select = [](const std::string&, bool is_gpu) {
    // In milliseconds. Its idle threads would otherwise spin through Ferry's turn.
    kmp_set_blocktime(1);
    return !is_gpu;
  };
  return {"OpenMP", select, allocate, copy, [] {}, all_problems()};
}
