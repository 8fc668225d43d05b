// A recursion inside another has one stack, and not one for each frame of the outer.
// RUN: ferry inspect --opencl-c "$OBJECT" | FileCheck %s
// CHECK: __kernel
// CHECK-NOT: _bytes[{{[0-9]+[0-9][0-9][0-9][0-9]}}]
#include <ferry/ferry.hpp>

namespace {
unsigned inner(unsigned n) { return n < 2 ? n : inner(n - 1) + inner(n - 2); }
unsigned outer(unsigned n) { return n == 0 ? 0 : outer(n / 2) * inner(n) + outer(n / 3); }
} // namespace

void launch(std::vector<unsigned>& v) {
  ferry::parallel_for(v.size(), [&](std::size_t i) { v[i] = outer(v[i]); });
}
