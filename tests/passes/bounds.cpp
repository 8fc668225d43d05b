// A counted loop through a stored pointer checks its bounds before it starts, and then leaves only at its end.
// clang-format off
// RUN: ferry inspect --opencl-c "$OBJECT" | grep -E '^// |for \(|break;|goto |any[0-9]*_float\*' | FileCheck %s
#include <ferry/ferry.hpp>

void sum_rows(const std::vector<std::span<const float>>& rows, std::span<float> sums) {
  // CHECK: = *(__global any_float*)
  // CHECK-NEXT: break;
  ferry::parallel_for(rows.size(), [&rows, sums](std::size_t i) {
    float sum = 0;
    for (const float value : rows[i]) sum += value;
    sums[i] = sum;
  });
}
