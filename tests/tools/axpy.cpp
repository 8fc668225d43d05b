// The smallest real program, for the tests of builds, settings and the command line. It exits with work pending.
#include <ferry/ferry.hpp>

#include <cstdio>
#include <vector>

int main() try {
  constexpr std::size_t n = 1000;
  std::vector<double> x(n, 1), y(n, 2);
  double a = 3;
  ferry::parallel_for(n, [&](std::size_t i) { y[i] += a * x[i]; });
  std::printf("y = %g\n", y[n - 1]);

  static ferry::buffer<float> kept(n);
  ferry::parallel_for(n, [](std::size_t i) { kept[i] = 1; });
  return 0;
} catch (const ferry::error& problem) {
  std::printf("ferry::error: %s\n", problem.what());
  return 3;
}
