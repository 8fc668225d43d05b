// Floating-point results that depend on the order of the operations.
#include "test.hpp"

#pragma clang fp contract(off)

namespace {

/// `f(in, n, out)` may read `n` values and write `n`. A driver compiles lone items and wide groups differently.
template <class T, class F> void require_host_bits(F f) {
  constexpr size_t items = 64;
  const size_t n = sample_values<size_t>(1, 8)[0] + 200;
  std::vector<T> in, expected(items * n);
  for (const u32 x : sample_values<u32>(items + n, 100000)) in.push_back(T(0.5) + static_cast<T>(x) / 99991);
  for (size_t i = 0; i < items; ++i) f(&in[i], n, &expected[i * n]);
  for (const ferry::options& settings : group_sizes()) {
    std::vector<T> out(items * n);
    ferry::parallel_for(items, settings, [&](size_t i) { f(&in[i], n, &out[i * n]); });
    REQUIRE((out == expected));
  }
}

} // namespace

TEMPLATE_TEST_CASE("a loop adds and multiplies in its own order", "", float, double) {
  using T = TestType;
  require_host_bits<T>([](const T* in, size_t n, T* out) {
    T sum = 0, difference = 0, product = 1, fused = 0;
    for (size_t i = 0; i < n; ++i) sum += in[i];
    for (size_t i = 1; i < n; ++i) difference -= in[i] > 1 ? in[i] * in[i] : 0;
    for (size_t i = 2; i < n; ++i) product *= in[i];
    for (size_t i = 3; i < n; ++i) fused = std::fma(in[i], in[i - 1], fused);
    out[0] = sum, out[1] = difference, out[2] = product, out[3] = fused;
  });
}

TEST_CASE("a floating-point counter takes every step") {
  require_host_bits<float>([](const float* in, size_t n, float* out) {
    const float step = in[0];
    float x = 0;
    for (size_t i = 0; i < n; ++i) out[i] = x += step;
  });
}

TEST_CASE("sums in memory and in nested loops keep their order") {
  require_host_bits<float>([](const float* in, size_t n, float* out) {
    for (size_t i = 0; i < n; ++i) out[0] += in[i];
    for (size_t i = 0; i + 2 < n; ++i)
      for (size_t k = 0; k < n / 100; ++k) out[1 + k] += in[i + k];
  });
}

TEST_CASE("a division by a constant zero gives an infinity with the right sign, or NaN") {
  const std::vector<float> in{3, -3, INFINITY, 0, NAN};
  std::vector<float> by_plus(in.size()), by_minus(in.size());
  ferry::parallel_for(in.size(), [&](size_t i) {
    by_plus[i] = in[i] / 0.0F;
    by_minus[i] = in[i] / -0.0F;
  });
  for (size_t i = 0; i < 3; ++i) REQUIRE((by_plus[i] == in[i] * INFINITY && by_minus[i] == -by_plus[i]));
  for (size_t i = 3; i < in.size(); ++i) REQUIRE((std::isnan(by_plus[i]) && std::isnan(by_minus[i])));
}

TEST_CASE("a division is not turned into a product") {
  require_host_bits<double>([](const double* in, size_t n, double* out) {
    const double divisor = in[0];
    for (size_t i = 0; i < n; ++i) out[i] = in[i] / divisor + in[i] / 3 + 1 / std::sqrt(in[i]);
  });
}
