// Pins the barriers and the local memory of typical group-scope kernels, in their forms for wide groups.
// clang-format off
// RUN: ferry inspect --opencl-c "$OBJECT" | awk '/^\/\/ /{if (t) print t, n, "barriers"; t = $0; n = 0} / barrier\(/{++n} END{print t, n, "barriers"}' | grep -v -E 'groups of 1,|any group' | FileCheck %s
#include <ferry/ferry.hpp>

using std::size_t;

void kernels(std::span<const float> in, std::span<float> out, int n) {
  // Loops that touch different memory need none.
  // CHECK: barriers.cpp:[[@LINE+1]]: parallel_groups, for groups of 64, captures that do not overlap 0 barriers
  ferry::parallel_groups(n, [=](ferry::group<1> g) {
    ferry::per_item<float, 64> own;
    g.parallel_for(64, [&](size_t i) { own(i) = in[g.group_id() * 64 + i]; });
    g.parallel_for(64, [&](size_t i) { out[g.group_id() * 64 + i] = own(i) * in[0]; });
  });
  // A read after a write.
  // CHECK: barriers.cpp:[[@LINE+1]]: {{.*}} groups of 256, {{.*}} 1024 bytes of local memory 1 barriers
  ferry::parallel_groups(n, [=](ferry::group<1> g) {
    float tile[16][16];
    g.parallel_for(ferry::extent{16, 16}, [&](size_t y, size_t x) { tile[y][x] = in[y * n + x]; });
    g.parallel_for(ferry::extent{16, 16}, [&](size_t y, size_t x) { out[y * n + x] = tile[x][y]; });
  });
  // In a loop, also the next turn's write after the read.
  // CHECK: barriers.cpp:[[@LINE+1]]: {{.*}} 128 bytes of local memory 2 barriers
  ferry::parallel_groups(n, [=](ferry::group<1> g) {
    ferry::per_item<float, 32> sum;
    for (int start = 0; start < n; start += 32) {
      float tile[32];
      g.parallel_for(32, [&](size_t i) { tile[i] = in[start + i]; });
      g.parallel_for(32, [&](size_t i) { sum(i) += tile[31 - i]; });
    }
    g.parallel_for(32, [&](size_t i) { out[i] = sum(i); });
  });
  // Writes by the one item that performs side effects need none between them.
  // CHECK: barriers.cpp:[[@LINE+1]]: {{.*}} overlap 1 barriers
  ferry::parallel_groups(n, [=](ferry::group<1> g) {
    out[0] = in[0];
    out[n] = in[1];
    g.parallel_for(32, [&](size_t i) { out[i + 1] = out[0]; });
  });
}
