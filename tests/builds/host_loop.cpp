// The host's own code. Inlining it in another order than Clang's gives other instructions, and sometimes slower ones.
#include <algorithm>
#include <complex>
#include <vector>

double iterate() {
  std::vector<std::complex<double>> points(4096, {0.5, 0.1});
  for (int step = 0; step < 3000; ++step)
    for (std::complex<double>& z : points) z = z * z * 0.1 + std::complex(0.1, 0.2);
  return points[7].real();
}

void order(std::vector<int>& values) { std::sort(values.begin(), values.end()); }
