#include "graph.hpp"

#include <algorithm>
#include <numeric>

namespace graphs {

graph::graph(vertex count, std::vector<edge> list, vertex numbered_from)
    : size(count), first_id(numbered_from), edges(std::move(list)), offsets(std::size_t{count} + 1) {
  std::erase_if(edges, [](const edge& e) { return e.from == e.to; });
  for (edge& e : edges)
    if (e.from > e.to) std::swap(e.from, e.to);
  std::ranges::sort(edges);
  const auto heavier = std::ranges::unique(edges, {}, [](const edge& e) { return std::pair(e.from, e.to); });
  edges.erase(heavier.begin(), heavier.end());

  for (const edge& e : edges) {
    ++offsets[e.from + 1];
    ++offsets[e.to + 1];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  targets.resize(2 * edges.size());
  weights.resize(2 * edges.size());
  std::vector<std::uint32_t> next = offsets;
  const auto add = [&](vertex from, vertex to, double weight) {
    targets[next[from]] = to;
    weights[next[from]++] = weight;
  };
  for (const edge& e : edges) {
    add(e.from, e.to, e.weight);
    add(e.to, e.from, e.weight);
  }
}

} // namespace graphs
