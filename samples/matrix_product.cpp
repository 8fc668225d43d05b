// A register-tiled matrix product.
#include "matrix_product.hpp"
#include "sample.hpp"

int main() {
  return run_sample("A matrix product", [] {
    constexpr int n = 43;
    const auto a = random_numbers<float>(n * n, 16, 1), b = random_numbers<float>(n * n, 16, 2);
    std::vector<float> c(a.size());
    matrix_product(a, b, c, n);
    for (std::size_t i = 0; i < c.size(); ++i)
      if (c[i] != product_element(a, b, n, i)) return false;
    return true;
  });
}
