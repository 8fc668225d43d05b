// Checks the device's results with serial algorithms. Each throws std::runtime_error at the first difference.
#pragma once

#include "graph.hpp"
#include "results.hpp"

#include <span>

namespace graphs {

void verify_hops(const graph& g, vertex source, std::span<const std::uint32_t> hops);
void verify_distances(const graph& g, vertex source, std::span<const double> distance);
void verify_independent_set(const graph& g, std::span<const membership> state);
void verify_colouring(const graph& g, std::span<const std::uint32_t> colour);
void verify_betweenness(const graph& g, std::span<const vertex> sources, std::span<const double> centrality);
void verify_spanning_forest(const graph& g, std::span<const std::uint32_t> chosen);

} // namespace graphs
