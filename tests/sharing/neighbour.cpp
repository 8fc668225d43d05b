#include "shared.hpp"

#include <ferry/ferry.hpp>

namespace {
int helper(int x) { return -x; }
} // namespace

int from_neighbour(int x) { return helper(x) + weighted(x); }

int launch_in_neighbour(int x) {
  ferry::parallel_for(1, [&](std::size_t) { x = from_main(x); });
  return x;
}
