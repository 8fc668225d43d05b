// CLBlast multiplies two matrices that one lambda has filled, and another lambda reads the product. Nothing is copied.
#include "sample.hpp"

#include <ferry/opencl.hpp>

#include <clblast_c.h>

namespace {

constexpr std::size_t n = 48;

// Small whole numbers, so that no sum is rounded.
float left_at(std::size_t y, std::size_t x) { return static_cast<float>((y + 2 * x) % 7); }
float right_at(std::size_t y, std::size_t x) { return static_cast<float>(y * x % 5); }

bool multiply() {
  ferry::queue q;
  ferry::buffer<float> left(q, n * n), right(q, n * n), product(q, n * n);
  ferry::parallel_for(q, ferry::extent(n, n), [&](std::size_t y, std::size_t x) {
    left[y * n + x] = left_at(y, x);
    right[y * n + x] = right_at(y, x);
  });

  cl_command_queue handle = ferry::native(q);
  const CLBlastStatusCode status =
      CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, ferry::native(left), 0, n,
                   ferry::native(right), 0, n, 0, ferry::native(product), 0, n, &handle, nullptr);
  if (status != CLBlastSuccess) throw std::runtime_error("CLBlast failed with status " + std::to_string(status));

  const auto weighted = [&](std::size_t i) { return static_cast<std::size_t>(product[i]) * i; };
  std::size_t expected = 0;
  for (std::size_t i = 0; i < n * n; ++i)
    for (std::size_t k = 0; k < n; ++k)
      expected += static_cast<std::size_t>(left_at(i / n, k) * right_at(k, i % n)) * i;
  return ferry::parallel_reduce(q, n * n, std::size_t{0}, std::plus<>{}, weighted) == expected;
}

} // namespace

int main() { return run_sample("A product by CLBlast between two lambdas", multiply); }
