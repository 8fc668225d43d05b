// Reads a graph from a file. The readers of the formats are in formats/.
#pragma once

#include "graph.hpp"

#include <istream>
#include <optional>
#include <string>

namespace graphs {

enum class file_format : std::uint8_t { matrix_market, dimacs, metis, pajek, edges, counted_edges, adjacency, matrix };
enum class decimal_mark : std::uint8_t { point, comma };

/// What the user says about a file. What is left out, the file itself must settle.
struct read_options {
  std::optional<file_format> format;
  /// An edge list's two columns of vertices, and that of its weights if any: names, or positions counted from 1.
  std::vector<std::string> columns;
  std::optional<decimal_mark> decimal;
};

/// What a file says. Unlike a `graph`, it takes no memory for each vertex.
struct listed_graph {
  vertex size;
  std::vector<edge> edges;
  vertex first_id;
  std::vector<std::string> notes; ///< What was inferred or skipped, for the user to see.
};

/// Throws std::runtime_error, with `name` and the line, for a file that is malformed, ambiguous or past the limits of
/// `graph`. Vertices are numbered from 0 if the file has a vertex 0, and otherwise from 1. A missing weight is 1.
listed_graph read_edges(std::istream& in, const std::string& name, const read_options& options = {});
listed_graph read_edges(const std::string& path, const read_options& options = {});

} // namespace graphs
