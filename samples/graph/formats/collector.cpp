#include "collector.hpp"

#include <algorithm>

namespace graphs {

declared_size read_size(const line_reader& lines, std::size_t vertices, std::size_t edges) {
  return {lines.whole_number(lines.field(vertices), "the number of vertices", most_vertices),
          lines.whole_number(lines.field(edges), "the number of edges", most_edges)};
}

vertex edge_collector::id(std::string_view text) {
  const auto value = static_cast<vertex>(lines_.whole_number(text, "a vertex", most_vertices));
  first_id_ = std::min(first_id_, value);
  largest_ = std::max(largest_, value);
  const std::uint64_t limit = declared_.vertices.value_or(most_vertices);
  if (size_so_far() > limit)
    lines_.fail("vertices " + std::to_string(first_id_) + " to " + std::to_string(largest_) + " are more than the " +
                std::to_string(limit) + (declared_.vertices ? " that the header declares" : " that are the limit"));
  return value;
}

void edge_collector::add(const edge& e) {
  if (declared_.edges == edges_.size())
    lines_.fail("more edges than the " + std::to_string(*declared_.edges) + " that the header declares");
  if (edges_.size() == most_edges) lines_.fail("more edges than the limit of " + std::to_string(most_edges));
  edges_.push_back(e);
}

listed_graph edge_collector::finish() {
  if (declared_.edges && edges_.size() != *declared_.edges)
    lines_.fail("the file ends after " + std::to_string(edges_.size()) + " of the " + std::to_string(*declared_.edges) +
                " edges that the header declares");
  const std::uint64_t size = declared_.vertices.value_or(size_so_far());
  if (size == 0) lines_.fail("the file has no vertices");
  for (edge& e : edges_) {
    e.from -= first_id_;
    e.to -= first_id_;
  }
  return {static_cast<vertex>(size), std::move(edges_), first_id_, {}};
}

} // namespace graphs
