// A static library that knows nothing of Ferry.
#include "shared.hpp"

namespace {

int offset = 0;
constexpr int primes[] = {2, 3, 5, 7};

// neighbour.cpp has another function of this name.
int helper(int x) { return x * primes[x % 4] + offset; }
int lower(int x) { return x - 1; }

struct square : shape {
  int area(int scale) const override { return scale * scale; }
};
struct triangle : shape {
  int area(int scale) const override { return scale * scale / 2; }
};

} // namespace

std::vector<int> weights{10, 20, 30};

counter::counter(int start) : value(start) {}
int counter::next() { return ++value; }
int weighted(int x) { return helper(x) + weights.at(x % 3); }
void set_offset(int to) { offset = to; }
int (*pick_step(bool up))(int) { return up ? helper : lower; }

const shape& make_shape(int corners) {
  static const square four;
  static const triangle three;
  return corners == 4 ? static_cast<const shape&>(four) : three;
}
