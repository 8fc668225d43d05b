// Collects the edges of a file, and holds them to the limits and to the file's header.
#pragma once

#include "lines.hpp"

namespace graphs {

/// What a header says.
struct declared_size {
  std::optional<std::uint64_t> vertices, edges;
};

/// Reads the numbers of vertices and edges from two fields of the current line.
declared_size read_size(const line_reader& lines, std::size_t vertices, std::size_t edges);

/// Memory follows the lines, not the header's claims.
class edge_collector {
public:
  explicit edge_collector(const line_reader& lines, declared_size declared = {}) : lines_(lines), declared_(declared) {}

  /// Reads a vertex's number. The graph has that vertex, even if no edge does.
  vertex id(std::string_view text);
  /// Takes the results of `id`.
  void add(const edge& e);
  listed_graph finish();

private:
  std::uint64_t size_so_far() const { return std::uint64_t{largest_} + 1 - first_id_; }

  const line_reader& lines_;
  declared_size declared_;
  std::vector<edge> edges_;
  vertex first_id_ = 1, largest_ = 0;
};

} // namespace graphs
