// Generated graphs, with whole weights from 1 to 100. The same arguments give the same graph everywhere.
#pragma once

#include "graph.hpp"

namespace graphs {

/// Each vertex is joined to its four neighbours. Vertex 0 is a corner.
graph make_grid(std::uint64_t rows, std::uint64_t columns, std::uint64_t seed);

/// Preferential attachment: each new vertex makes `degree` links, to vertices in proportion to the links they have.
graph make_power_law(std::uint64_t size, std::uint64_t degree, std::uint64_t seed);

} // namespace graphs
