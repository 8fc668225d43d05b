// A pulse spreads through a cube, by a seven-point stencil in space and a leapfrog in time: wave [STEPS]
#include "sample.hpp"

#include <cmath>

namespace {

constexpr std::size_t side = 24, plane = side * side;

/// Turns the field before `now` into the one after it, at one point inside the cube.
void advance(const float* now, float* other, std::size_t z, std::size_t y, std::size_t x) {
  const std::size_t at = (z + 1) * plane + (y + 1) * side + x + 1;
  const float around = now[at - 1] + now[at + 1] + now[at - side] + now[at + side] + now[at - plane] + now[at + plane];
  other[at] = 2 * now[at] - other[at] + 0.25F * (around - 6 * now[at]);
}

} // namespace

int main(int argc, char** argv) {
  return run_sample("The wave", [&] {
    const std::size_t steps = argc > 1 ? count_in(argv[1], 100) : 10;
    ferry::vector<float> now(side * plane);
    now[side / 2 * (plane + side + 1)] = 1;
    ferry::vector<float> other = now, host_now = now, host_other = now;
    constexpr std::size_t inner = side - 2;
    for (std::size_t step = 0; step < steps; ++step, std::swap(now, other), std::swap(host_now, host_other)) {
      ferry::parallel_for(ferry::extent{inner, inner, inner}, [&](std::size_t z, std::size_t y, std::size_t x) {
        advance(now.data(), other.data(), z, y, x);
      });
      for (std::size_t i = 0; i < inner * inner * inner; ++i)
        advance(host_now.data(), host_other.data(), i / inner / inner, i / inner % inner, i % inner);
    }
    return std::ranges::equal(now, host_now, [](float a, float b) { return std::abs(a - b) < 1e-5F; });
  });
}
