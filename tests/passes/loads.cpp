// Guarded loads start together, and before a barrier that only the stores need.
// clang-format off
// RUN: ferry inspect --opencl-c "$OBJECT" | grep -E '^// |barrier\(|any[0-9]*_float\*' | FileCheck %s
#include <ferry/ferry.hpp>

void reverse_rows(std::span<const float> in, std::span<float> out, std::size_t n) {
  // CHECK: for groups of 256, captures that do not overlap
  // CHECK-NEXT: = *(__global
  // CHECK-NEXT: = *(__global
  // CHECK-NEXT: barrier(
  // CHECK-NEXT: *(__local {{.*}} =
  ferry::parallel_groups(1, [=](ferry::group<1> g) {
    float tile[512];
    for (std::size_t first = 0; first < n; first += 512) {
      g.parallel_for(512, [&](std::size_t i) { tile[i] = first + i < n ? in[first + i] : 0; });
      g.parallel_for(512, [&](std::size_t i) { out[first + i] = tile[511 - i]; });
    }
  });
}
