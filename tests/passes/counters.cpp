// A loop counter of type `int` stays 32 bits wide.
// clang-format off
// RUN: ferry inspect --opencl-c "$OBJECT" | grep -E '^  [a-z]+ v[0-9]+_next;' | FileCheck %s --implicit-check-not=ulong
// CHECK: uint
#include <ferry/ferry.hpp>

void launch(std::vector<float>& v, int n) {
  ferry::parallel_for(1, [&v, n](std::size_t) {
    for (int i = 0; i < n; i += 3) v[i] = 1;
  });
}
