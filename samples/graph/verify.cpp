#include "verify.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <stdexcept>
#include <string>

namespace graphs {
namespace {

void require(bool right, const graph& g, vertex v, const char* problem) {
  if (!right) throw std::runtime_error("wrong result at vertex " + std::to_string(v + g.first_id) + ": " + problem);
}

struct search_tree {
  std::vector<std::uint32_t> hops;
  std::vector<vertex> order;
};

search_tree search_from(const graph& g, vertex source) {
  search_tree found{std::vector(g.size, none), {source}};
  found.hops[source] = 0;
  for (std::size_t i = 0; i < found.order.size(); ++i) {
    const vertex v = found.order[i];
    for (const auto arc : g.arcs(v)) {
      const vertex target = g.targets[arc];
      if (found.hops[target] != none) continue;
      found.hops[target] = found.hops[v] + 1;
      found.order.push_back(target);
    }
  }
  return found;
}

} // namespace

void verify_hops(const graph& g, vertex source, std::span<const std::uint32_t> hops) {
  const search_tree expected = search_from(g, source);
  for (vertex v = 0; v < g.size; ++v) require(hops[v] == expected.hops[v], g, v, "the hop count differs");
}

/// Dijkstra's algorithm. Rounding never reverses an order, so every method finds exactly the same sums.
void verify_distances(const graph& g, vertex source, std::span<const double> distance) {
  using entry = std::pair<double, vertex>;
  std::vector<double> expected(g.size, infinity);
  std::priority_queue<entry, std::vector<entry>, std::greater<>> nearest;
  expected[source] = 0;
  nearest.emplace(0, source);
  while (!nearest.empty()) {
    const auto [here, v] = nearest.top();
    nearest.pop();
    if (here > expected[v]) continue;
    for (const auto arc : g.arcs(v)) {
      const double there = here + g.weights[arc];
      if (there >= expected[g.targets[arc]]) continue;
      expected[g.targets[arc]] = there;
      nearest.emplace(there, g.targets[arc]);
    }
  }
  for (vertex v = 0; v < g.size; ++v) require(distance[v] == expected[v], g, v, "the distance differs");
}

void verify_independent_set(const graph& g, std::span<const membership> state) {
  for (vertex v = 0; v < g.size; ++v) {
    const bool covered =
        std::ranges::any_of(g.arcs(v), [&](auto arc) { return state[g.targets[arc]] == membership::in; });
    require(state[v] == (covered ? membership::out : membership::in), g, v,
            "it must be in the set exactly if no neighbour is");
  }
}

void verify_colouring(const graph& g, std::span<const std::uint32_t> colour) {
  for (vertex v = 0; v < g.size; ++v)
    require(colour[v] >= 1 && colour[v] <= g.arcs(v).size() + 1, g, v, "no greedy choice gives its colour");
  for (const edge& e : g.edges) require(colour[e.from] != colour[e.to], g, e.from, "a neighbour has its colour");
}

void verify_betweenness(const graph& g, std::span<const vertex> sources, std::span<const double> centrality) {
  std::vector<long double> expected(g.size);
  for (const vertex source : sources) {
    const search_tree tree = search_from(g, source);
    std::vector<long double> paths(g.size), dependency(g.size);
    paths[source] = 1;
    for (const vertex v : tree.order)
      for (const auto arc : g.arcs(v))
        if (tree.hops[g.targets[arc]] == tree.hops[v] + 1) paths[g.targets[arc]] += paths[v];
    for (const vertex v : std::views::reverse(tree.order)) {
      require(std::isfinite(paths[v]), g, v, "it has too many paths for the host to check");
      for (const auto arc : g.arcs(v))
        if (const vertex before = g.targets[arc]; tree.hops[before] + 1 == tree.hops[v])
          dependency[before] += paths[before] / paths[v] * (1 + dependency[v]);
      if (v != source) expected[v] += dependency[v] / 2;
    }
  }
  constexpr double tolerance = 1e-7;
  for (vertex v = 0; v < g.size; ++v)
    require(std::abs(centrality[v] - expected[v]) <= tolerance * (1 + expected[v]), g, v, "the centrality differs");
}

/// Kruskal's algorithm. With ties broken in the same way, there is only one answer.
void verify_spanning_forest(const graph& g, std::span<const std::uint32_t> chosen) {
  std::vector<std::uint32_t> by_weight(g.edges.size()), parent(g.size);
  std::iota(by_weight.begin(), by_weight.end(), 0);
  std::iota(parent.begin(), parent.end(), 0);
  std::ranges::sort(by_weight, {}, [&](std::uint32_t e) { return std::pair(g.edges[e].weight, e); });
  const auto root_of = [&](vertex v) {
    for (; parent[v] != v; v = parent[v]) parent[v] = parent[parent[v]];
    return v;
  };
  for (const std::uint32_t e : by_weight) {
    const vertex a = root_of(g.edges[e].from), b = root_of(g.edges[e].to);
    require(chosen[e] == (a != b ? 1 : 0), g, g.edges[e].from, "the forest differs in one of its edges");
    parent[a] = b;
  }
}

} // namespace graphs
