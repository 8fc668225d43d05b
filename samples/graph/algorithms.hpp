// Graph algorithms that run on the default device.
#pragma once

#include "graph.hpp"
#include "results.hpp"

#include <ferry/ferry.hpp>

namespace graphs {

/// A graph's compressed rows, copied to the device once.
struct device_graph {
  explicit device_graph(const graph& host)
      : size(host.size), offsets(host.offsets), targets(host.targets), weights(host.weights), edges(host.edges) {}

  vertex size;
  ferry::buffer<std::uint32_t> offsets;
  ferry::buffer<vertex> targets;
  ferry::buffer<double> weights;
  ferry::buffer<edge> edges;
};

struct launch_style {
  ferry::options options;
  ferry::round_mode mode = ferry::round_mode::fastest;
};

/// The hops from `source` to each vertex, or `none`.
ferry::buffer<std::uint32_t> breadth_first(const device_graph& g, vertex source, const launch_style& style);

/// The distance from `source` to each vertex, or `infinity`. No weight may be negative.
ferry::buffer<double> shortest_paths_by_worklist(const device_graph& g, vertex source, const launch_style& style);
ferry::buffer<double> shortest_paths_by_products(const device_graph& g, vertex source, const launch_style& style);

ferry::buffer<membership> maximal_independent_set(const device_graph& g, const launch_style& style);

/// Colours from 1 up; neighbours differ.
ferry::buffer<std::uint32_t> colouring(const device_graph& g, const launch_style& style);

/// For each vertex, its share of the paths with fewest hops from each of `sources` to every other vertex, halved so
/// that a pair counts once when all vertices are sources.
ferry::buffer<double> betweenness(const device_graph& g, std::span<const vertex> sources,
                                  const ferry::options& options);

/// 1 for each of `g.edges` in the minimum spanning forest, else 0. Of equal weights, the earlier edge is lighter.
ferry::buffer<std::uint32_t> minimum_spanning_forest(const device_graph& g, const ferry::options& options);

/// For values that other items change in the same round.
template <class T> T peek(T& value) { return std::atomic_ref(value).load(std::memory_order_relaxed); }
template <class T> void post(T& target, T value) { std::atomic_ref(target).store(value, std::memory_order_relaxed); }

} // namespace graphs
