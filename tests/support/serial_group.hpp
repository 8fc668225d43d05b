// Compares a group-scope body with its serial execution on the host.
#pragma once

#include "test.hpp"

/// The same interface as ferry::group<1>, on the host.
struct serial_group {
  size_t id;
  size_t group_id() const { return id; }
  void parallel_for(size_t n, auto body) const {
    for (size_t i = 0; i < n; ++i) body(i);
  }
  auto reduce(size_t n, auto sum, auto op, auto body) const {
    for (size_t i = 0; i < n; ++i) sum = op(sum, body(i));
    return sum;
  }
};

/// `body(g, cells)` may use the 128 cells that it is given.
template <class Body> void require_serial_meaning(Body body) {
  constexpr size_t groups = 4, each = 128;
  const std::vector<u32> start = sample_values<u32>(groups * each, 1000);
  std::vector<u32> expected = start;
  for (size_t id = 0; id < groups; ++id) body(serial_group{id}, expected.data() + id * each);
  REQUIRE(expected != start);
  for (const ferry::options& size : group_sizes()) {
    INFO("groups of " << size.group_size.x);
    std::vector<u32> cells = start;
    ferry::parallel_groups(groups, size, [&](ferry::group<1> g) { body(g, cells.data() + g.group_id() * each); });
    REQUIRE(cells == expected);
  }
}
