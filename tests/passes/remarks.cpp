// What makes a kernel slow is named with its line, and a failure costs only the meetings that it puts at risk.
// clang-format off
// RUN: ferry inspect "$OBJECT" | grep -v 'compiled for\|: range\|: object\|: value\|: pointer\|: local' | FileCheck %s --match-full-lines
// RUN: ferry inspect --opencl-c "$OBJECT" | sed -n '/goes on without/,$p' | grep -E '= ferry_device_(ballot|shuffle|counting)| barrier\(' | FileCheck %s --check-prefix=ENDS --implicit-check-not=ferry_device --implicit-check-not=barrier
#include <ferry/ferry.hpp>

#include <cassert>

using std::size_t;

void kernels(std::span<float> out, const std::vector<std::vector<float>>& rows, const ferry::local<float>& tile) {
  // CHECK: {{.*}}remarks.cpp:[[@LINE+2]]: parallel_for
  // CHECK-NEXT: remark: {{.*}}remarks.cpp:[[@LINE+1]]: this follows a pointer that is stored in memory, {{.*}}
  ferry::parallel_for(8, [&](size_t i) { out[i] = rows[i][0]; });
  // CHECK-NEXT: {{.*}}remarks.cpp:[[@LINE+1]]: parallel_items
  ferry::parallel_items(1, 64, [&](ferry::item<1> it) {
    out[it.local_id()] = it.sub_group().shuffle_xor(out[it.local_id()], 1);
    assert(out[it.local_id()] > 0);
  });
  // CHECK-NEXT: {{.*}}remarks.cpp:[[@LINE+1]]: parallel_items
  ferry::parallel_items(1, 64, [&](ferry::item<1> it) {
    // CHECK-NEXT: remark: {{.*}}remarks.cpp:[[@LINE+1]]: this can fail, so sub-groups have one item on all but NVIDIA's GPUs
    assert(out[it.local_id()] > 0);
    // ENDS: = ferry_device_ballot
    // ENDS-NEXT: = ferry_device_shuffle
    // ENDS-NEXT: = ferry_device_shuffle
    tile[it.local_id()] = it.sub_group().shuffle_xor(it.sub_group().shuffle_xor(out[it.local_id()], 1), 2);
    // ENDS-NEXT: = ferry_device_counting_barrier
    it.barrier();
    out[it.local_id()] = tile[63 - it.local_id()];
    // ENDS-NEXT: barrier(
    it.barrier();
    out[64 + it.local_id()] = out[0];
  });
}
