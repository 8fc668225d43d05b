// A per_item stays in registers even if the captures overlap.
// RUN: ferry inspect "$OBJECT" | FileCheck %s
// CHECK: compiled for groups of 64, captures that do not overlap
// CHECK: compiled for groups of 64{{$}}
#include <ferry/ferry.hpp>

void launch(std::span<const float> in, std::span<float> out) {
  ferry::parallel_groups(1, [&](ferry::group<1> g) {
    ferry::per_item<float, 64> own;
    g.parallel_for(64, [&](std::size_t i) { own(i) = in[i]; });
    g.parallel_for(64, [&](std::size_t i) { out[63 - i] = own(i); });
  });
}
