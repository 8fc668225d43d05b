#include "generate.hpp"

#include <random>
#include <stdexcept>
#include <string>

namespace graphs {
namespace {

double random_weight(std::mt19937_64& random) { return static_cast<double>(1 + random() % 100); }

void require_size(std::uint64_t a, std::uint64_t b, std::uint64_t limit, const char* what) {
  if (a == 0 || b == 0) throw std::runtime_error("the sizes of a generated graph must be at least 1");
  if (a > limit / b)
    throw std::runtime_error("the graph would pass the limit of " + std::to_string(limit) + " " + what);
}

} // namespace

graph make_grid(std::uint64_t rows, std::uint64_t columns, std::uint64_t seed) {
  require_size(rows, columns, most_vertices, "vertices");
  const auto size = static_cast<vertex>(rows * columns), width = static_cast<vertex>(columns);
  std::mt19937_64 random(seed);
  std::vector<edge> edges;
  edges.reserve(2 * std::size_t{size});
  for (vertex v = 0; v < size; ++v) {
    if ((v + 1) % width != 0) edges.push_back({v, v + 1, random_weight(random)});
    if (v + width < size) edges.push_back({v, v + width, random_weight(random)});
  }
  return {size, std::move(edges)};
}

graph make_power_law(std::uint64_t size, std::uint64_t degree, std::uint64_t seed) {
  require_size(size, 1, most_vertices, "vertices");
  require_size(size, degree, most_edges, "edges");
  std::mt19937_64 random(seed);
  std::vector<edge> edges;
  edges.reserve(size * degree);
  for (vertex v = 1; v < size; ++v) {
    // Picking an end of a random edge picks a vertex in proportion to its degree.
    const std::size_t ends = 2 * edges.size();
    for (std::uint64_t link = 0; link < degree; ++link) {
      vertex other = 0;
      if (ends != 0) {
        const std::size_t end = random() % ends;
        other = end % 2 == 0 ? edges[end / 2].from : edges[end / 2].to;
      }
      edges.push_back({v, other, random_weight(random)});
    }
  }
  return {static_cast<vertex>(size), std::move(edges)};
}

} // namespace graphs
