// An undirected graph with weights, on the host.
#pragma once

#include <cstdint>
#include <ranges>
#include <vector>

namespace graphs {

using vertex = std::uint32_t;

/// Both directions of every edge must fit a 32-bit offset.
inline constexpr std::uint64_t most_vertices = 100'000'000, most_edges = 1'000'000'000;

struct edge {
  vertex from, to;
  double weight;
  friend auto operator<=>(const edge&, const edge&) = default;
};

struct graph {
  /// Drops loops, and keeps the lightest of the edges between two vertices, whatever their direction.
  graph(vertex count, std::vector<edge> list, vertex numbered_from = 0);

  /// The positions of `v`'s neighbours in `targets` and `weights`.
  auto arcs(vertex v) const { return std::views::iota(offsets[v], offsets[v + 1]); }

  vertex size;
  vertex first_id;         ///< What the user calls vertex 0.
  std::vector<edge> edges; ///< Sorted, with `from < to`.
  std::vector<std::uint32_t> offsets;
  std::vector<vertex> targets;
  std::vector<double> weights;
};

} // namespace graphs
