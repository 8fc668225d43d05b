// Breadth-first search, and shortest paths in two forms.
#include "algorithms.hpp"

namespace graphs {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

template <class T> ferry::buffer<T> zero_at_source(std::size_t size, vertex source, T elsewhere) {
  ferry::buffer<T> values(size);
  ferry::parallel_for(size, [&](std::size_t v) { values[v] = v == source ? 0 : elsewhere; });
  return values;
}

} // namespace

ferry::buffer<std::uint32_t> breadth_first(const device_graph& g, vertex source, const launch_style& style) {
  ferry::buffer<std::uint32_t> hops = zero_at_source(g.size, source, none);
  ferry::worklist<vertex> frontier(g.size);
  frontier.assign({source});
  frontier.drain(style.options, style.mode, [&](vertex v, auto next) {
    // A narrow level costs the latency of one item's accesses, so those for several arcs are started together.
    constexpr std::uint32_t batch = 4;
    const auto level = static_cast<std::uint32_t>(next.round() + 1);
    for (std::uint32_t arc = g.offsets[v], end = g.offsets[v + 1]; arc < end; arc += batch) {
      vertex target[batch];
      std::uint32_t before[batch];
#pragma unroll
      for (std::uint32_t k = 0; k < batch; ++k) target[k] = g.targets[std::min(arc + k, end - 1)];
      // The last arc may come several times, but only the first finds its target unreached.
#pragma unroll
      for (std::uint32_t k = 0; k < batch; ++k) before[k] = ferry::fetch_min(hops[target[k]], level, relaxed);
#pragma unroll
      for (std::uint32_t k = 0; k < batch; ++k)
        if (before[k] == none) next.push(target[k]);
    }
  });
  return hops;
}

ferry::buffer<double> shortest_paths_by_worklist(const device_graph& g, vertex source, const launch_style& style) {
  ferry::buffer<double> distance = zero_at_source(g.size, source, infinity);
  // The last round for which each vertex was pushed. Once a round is enough, and keeps the list within its capacity.
  ferry::buffer<std::uint32_t> pushed_for(g.size);
  ferry::worklist<vertex> improved(g.size);
  improved.assign({source});
  improved.drain(style.options, style.mode, [&](vertex v, auto next) {
    const auto round = static_cast<std::uint32_t>(next.round() + 1);
    const double here = peek(distance[v]);
    for (std::uint32_t arc = g.offsets[v], end = g.offsets[v + 1]; arc < end; ++arc) {
      const vertex target = g.targets[arc];
      const double there = here + g.weights[arc];
      if (there < peek(distance[target]) && there < ferry::fetch_min(distance[target], there, relaxed) &&
          std::atomic_ref(pushed_for[target]).exchange(round, relaxed) != round)
        next.push(target);
    }
  });
  return distance;
}

/// Multiplies the vector of distances by the matrix of weights, with min for + and + for ×, until it stays the same.
ferry::buffer<double> shortest_paths_by_products(const device_graph& g, vertex source, const launch_style& style) {
  ferry::buffer<double> even = zero_at_source(g.size, source, infinity), odd(g.size);
  ferry::repeat(g.size, style.options, style.mode, [&](std::size_t v, std::size_t round) {
    const double* x = round % 2 == 0 ? even.data() : odd.data();
    double* y = round % 2 == 0 ? odd.data() : even.data();
    double least = x[v];
    for (std::uint32_t arc = g.offsets[v], end = g.offsets[v + 1]; arc < end; ++arc)
      least = std::min(least, x[g.targets[arc]] + g.weights[arc]);
    y[v] = least;
    return least != x[v];
  });
  // The last round changed nothing, so both vectors hold the answer.
  return even;
}

} // namespace graphs
