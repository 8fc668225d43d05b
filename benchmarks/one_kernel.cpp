// The program that benchmarks/compile times.
#include <ferry/ferry.hpp>

#include <cstdio>
#include <vector>

int main() {
  std::vector<float> x(1000, 1), y(1000, 2);
  ferry::parallel_for(y.size(), [&](std::size_t i) { y[i] += 3 * x[i]; });
  std::printf("%g\n", y[0]);
}
