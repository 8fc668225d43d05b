// Borůvka's algorithm in one persistent launch: each round joins every tree to its nearest neighbour.
#include "algorithms.hpp"

namespace graphs {
namespace {

struct forest {
  explicit forest(const device_graph& g)
      : g(g), root(g.size), parent(g.size), least_edge(g.size), least_weight(g.size) {}

  /// Calls `offer(tree, edge)` at both ends of each edge that joins two trees.
  template <class Offer> void offer_edges(const ferry::grid& grid, Offer offer) {
    grid.parallel_for(g.edges.size(), [&](std::size_t e) {
      const vertex a = root[g.edges[e].from], b = root[g.edges[e].to];
      if (a == b) return;
      offer(a, static_cast<std::uint32_t>(e));
      offer(b, static_cast<std::uint32_t>(e));
    });
  }

  /// A weight and an index do not fit one atomic, so the least of each is found in turn.
  void find_least_edges(const ferry::grid& grid) {
    grid.parallel_for(g.size, [&](std::size_t v) {
      least_weight[v] = infinity;
      least_edge[v] = none;
    });
    offer_edges(grid, [&](vertex tree, std::uint32_t e) {
      if (g.edges[e].weight < peek(least_weight[tree]))
        ferry::fetch_min(least_weight[tree], g.edges[e].weight, std::memory_order_relaxed);
    });
    offer_edges(grid, [&](vertex tree, std::uint32_t e) {
      if (g.edges[e].weight == least_weight[tree]) ferry::fetch_min(least_edge[tree], e, std::memory_order_relaxed);
    });
  }

  /// Returns whether any trees were joined.
  bool join(const ferry::grid& grid, ferry::buffer<std::uint32_t>& chosen) {
    bool joined = false;
    grid.parallel_for(g.size, [&](std::size_t v) {
      parent[v] = root[v];
      const std::uint32_t e = least_edge[v];
      if (e == none) return;
      const vertex other = root[g.edges[e].from] == v ? root[g.edges[e].to] : root[g.edges[e].from];
      // With ties broken by index, the only possible cycle is two trees that choose the same edge.
      if (least_edge[other] == e && v < other) return;
      parent[v] = other;
      chosen[e] = 1;
      joined = true;
    });
    return grid.any(joined);
  }

  void find_roots(const ferry::grid& grid) {
    for (bool again = true; again;) {
      bool moved = false;
      grid.parallel_for(g.size, [&](std::size_t v) {
        const vertex above = peek(parent[v]);
        root[v] = peek(parent[above]);
        post(parent[v], root[v]);
        moved |= root[v] != above;
      });
      again = grid.any(moved);
    }
  }

  const device_graph& g;
  ferry::buffer<vertex> root, parent;
  ferry::buffer<std::uint32_t> least_edge; ///< This and the weight mean something at roots only.
  ferry::buffer<double> least_weight;
};

} // namespace

ferry::buffer<std::uint32_t> minimum_spanning_forest(const device_graph& g, const ferry::options& options) {
  ferry::buffer<std::uint32_t> chosen(g.edges.size());
  forest trees(g);
  ferry::persistent(options, [&](ferry::grid grid) {
    grid.parallel_for(g.size, [&](std::size_t v) { trees.root[v] = static_cast<vertex>(v); });
    for (;;) {
      trees.find_least_edges(grid);
      if (!trees.join(grid, chosen)) return;
      trees.find_roots(grid);
    }
  });
  return chosen;
}

} // namespace graphs
