// Brandes's algorithm, with one persistent launch for each source.
#include "algorithms.hpp"

#include <cmath>

namespace graphs {
namespace {

struct search {
  explicit search(const device_graph& g)
      : g(g), hops(g.size), order(g.size), level_start(std::size_t{g.size} + 2), reached(1), log_paths(g.size),
        dependency(g.size) {}

  void start(const ferry::grid& grid, vertex source) {
    grid.parallel_for(g.size, [&](std::size_t v) { hops[v] = v == source ? 0 : none; });
    grid.once([&] {
      order[0] = source;
      level_start[0] = 0;
      level_start[1] = 1;
      reached[0] = 1;
    });
  }

  template <class Visit> void visit_level(const ferry::grid& grid, std::uint32_t level, Visit visit) {
    const std::uint32_t first = level_start[level];
    grid.parallel_for(level_start[level + 1] - first, [&](std::size_t i) { visit(order[first + i]); });
  }

  /// Counts the paths to `v` from those to the level before, and adds its new neighbours to the next level.
  void count_paths(vertex v, std::uint32_t level) {
    // The count is sum * exp(scale).
    double scale = 0, sum = level == 0 ? 1 : 0;
    for (std::uint32_t arc = g.offsets[v]; arc < g.offsets[v + 1]; ++arc) {
      const vertex other = g.targets[arc];
      const std::uint32_t theirs = ferry::fetch_min(hops[other], level + 1, std::memory_order_relaxed);
      if (theirs == none) order[std::atomic_ref(reached[0]).fetch_add(1, std::memory_order_relaxed)] = other;
      if (theirs >= level) continue;
      const double larger = std::max(scale, log_paths[other]);
      sum = sum * std::exp(scale - larger) + std::exp(log_paths[other] - larger);
      scale = larger;
    }
    log_paths[v] = scale + std::log(sum);
  }

  double gather_dependency(vertex v, std::uint32_t level) {
    double sum = 0;
    for (std::uint32_t arc = g.offsets[v]; arc < g.offsets[v + 1]; ++arc) {
      const vertex other = g.targets[arc];
      if (hops[other] == level + 1) sum += std::exp(log_paths[v] - log_paths[other]) * (1 + dependency[other]);
    }
    dependency[v] = sum;
    return sum;
  }

  const device_graph& g;
  ferry::buffer<std::uint32_t> hops;
  ferry::buffer<vertex> order; ///< The vertices reached, level by level.
  ferry::buffer<std::uint32_t> level_start, reached;
  ferry::buffer<double> log_paths; ///< The counts themselves overflow a double on a grid of 520 by 520.
  ferry::buffer<double> dependency;
};

} // namespace

ferry::buffer<double> betweenness(const device_graph& g, std::span<const vertex> sources,
                                  const ferry::options& options) {
  ferry::buffer<double> centrality(g.size);
  search state(g);
  for (const vertex source : sources)
    ferry::persistent(options, [&](ferry::grid grid) {
      state.start(grid, source);
      std::uint32_t level = 0;
      for (; state.level_start[level] != state.level_start[level + 1]; ++level) {
        state.visit_level(grid, level, [&](vertex v) { state.count_paths(v, level); });
        if (grid.global_id() == 0) state.level_start[level + 2] = state.reached[0];
        grid.sync();
      }
      while (--level != 0)
        state.visit_level(grid, level, [&](vertex v) { centrality[v] += state.gather_dependency(v, level) / 2; });
    });
  return centrality;
}

} // namespace graphs
