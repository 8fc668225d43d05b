// Kernels that call into other source files and a static library.
#include "shared.hpp"

#include <ferry/ferry.hpp>

#include <cstdio>

int from_main(int x) { return x + 100 * ferry::on_device(); }

int main() {
  bool agrees = launch_in_neighbour(1) == 101;
  for (const int corners : {3, 4}) {
    set_offset(corners);
    weights.assign(3, corners * 11);
    const shape& figure = make_shape(corners);
    const auto step = pick_step(corners == 4);
    const auto work = [&](int x) { return from_neighbour(x) + counter(x).next() + figure.area(x) + step(x); };
    std::vector<int> out(9);
    ferry::parallel_for(out.size(), [&](std::size_t i) { out[i] = work(static_cast<int>(i)) + ferry::on_device(); });
    for (int i = 0; i < 9; ++i) agrees = agrees && out[i] == work(i) + 1;
  }
  std::puts(agrees ? "agrees" : "DIFFERS");
  return agrees ? 0 : 1;
}
