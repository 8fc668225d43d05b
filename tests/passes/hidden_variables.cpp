// Only a caller with many branches hides its variables' addresses from NVIDIA's compiler.
// RUN: ferry inspect --opencl-c "$OBJECT" | FileCheck %s
#include <ferry/ferry.hpp>

namespace {

/// Its array is too large to be inlined twice.
unsigned churn(unsigned seed, unsigned& calls) {
  unsigned cells[8192];
  for (unsigned& cell : cells) cell = seed *= 3;
  ++calls;
  return cells[seed % 8192];
}

template <unsigned... Choices> unsigned churn_one(unsigned which, std::integer_sequence<unsigned, Choices...>) {
  unsigned calls[2] = {};
  const unsigned sum =
      (0 + ... + ((which ^ Choices) * 2654435761U >> 24 == 0 ? churn(Choices, calls[Choices % 2]) : 0));
  return sum + calls[which % 2];
}

} // namespace

void launch(std::span<unsigned> v) {
  // CHECK: hidden_variables.cpp:[[@LINE+2]]: parallel_for
  // CHECK-NOT: FERRY_HIDDEN
  ferry::parallel_for(v.size(), [=](int i) { v[i] = churn_one(v[i], std::make_integer_sequence<unsigned, 3>{}); });
  // CHECK: hidden_variables.cpp:[[@LINE+4]]: parallel_for
  // CHECK: #define FERRY_HIDDEN(address) ferry_hide(address)
  // CHECK: __kernel
  // CHECK-COUNT-200: = v0({{[0-9]+}}u, FERRY_HIDDEN(
  ferry::parallel_for(v.size(), [=](int i) { v[i] = churn_one(v[i], std::make_integer_sequence<unsigned, 200>{}); });
}
