// Reads Matrix Market, DIMACS and edge-list files. The contents decide the format.
#pragma once

#include "graph.hpp"

#include <istream>
#include <string>

namespace graphs {

/// Throws std::runtime_error, with `name` and the line, for a malformed file or one past the limits of `graph`.
/// Vertices are numbered from 0 if the file has a vertex 0, and otherwise from 1. A missing weight is 1.
graph read_graph(std::istream& in, const std::string& name);
graph read_graph(const std::string& path);

/// What a file says. Unlike a `graph`, it takes no memory for each vertex.
struct listed_graph {
  vertex size;
  std::vector<edge> edges;
  vertex first_id;
};
listed_graph read_edges(std::istream& in, const std::string& name);

} // namespace graphs
