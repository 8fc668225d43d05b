// Draws the Mandelbrot set. One ordinary function runs on the device and, to check it, on the host.
#include "sample.hpp"

#include <complex>
#include <string>

namespace {

constexpr std::size_t rows = 30, columns = 96;

char shade(std::size_t row, std::size_t column) {
  constexpr std::string_view ramp = " .,:;-=+*#%@";
  const std::complex<float> c(float(column) / 32 - 2.2f, (float(row) - 14.5f) / 13);
  std::complex<float> z;
  int steps = 0;
  for (; steps < 121 && z.real() * z.real() + z.imag() * z.imag() < 4; ++steps) z = z * z + c;
  return ramp[static_cast<std::size_t>(std::sqrt(float(steps) + 0.5f))];
}

} // namespace

int main() {
  return run_sample("The Mandelbrot set", [] {
    std::string picture(rows * columns, '?');
    ferry::parallel_for(ferry::extent{rows, columns},
                        [&](std::size_t y, std::size_t x) { picture[y * columns + x] = shade(y, x); });

    // On the set's edge, one fused multiply-add can change a shade.
    std::size_t different = 0;
    for (std::size_t i = 0; i < picture.size(); ++i) different += picture[i] != shade(i / columns, i % columns);
    for (std::size_t y = 0; y < rows; ++y) std::puts(picture.substr(y * columns, columns).c_str());
    return different <= picture.size() / 200;
  });
}
