// Pajek: sections, each under a keyword with a star.
#include "collector.hpp"
#include "formats.hpp"

namespace graphs {
namespace {

void read_edge(line_reader& lines, edge_collector& edges) {
  // Attributes for drawing may follow. Each starts with a word, such as c for the colour.
  const std::string_view third = lines.field(2);
  const bool is_attribute = lines.fields().size() > 3 && !is_number(third) && !third.empty() && !is_digit(third[0]);
  const bool weighted = !third.empty() && !is_attribute;
  edges.add({edges.id(lines.field(0)), edges.id(lines.field(1)), weighted ? lines.weight(third) : 1});
}

void read_list(const line_reader& lines, edge_collector& edges) {
  const vertex from = edges.id(lines.field(0));
  for (const std::string_view to : lines.fields() | std::views::drop(1)) edges.add({from, edges.id(to), 1});
}

void read_matrix_section(line_reader& lines, edge_collector& edges, vertex size) {
  for (vertex from = 1; from <= size; ++from) {
    if (!lines.next_record()) lines.fail("the file ends within the matrix");
    lines.require_fields(size, "an entry for each vertex");
    for (vertex to = 1; to <= size; ++to)
      if (const double weight = lines.weight(lines.field(to - 1)); weight != 0) edges.add({from, to, weight});
  }
}

} // namespace

bool starts_pajek(const line_reader& lines) {
  return lines.field(0).starts_with("*vertices") || lines.field(0).starts_with("*network");
}

listed_graph read_pajek(line_reader& lines) {
  do {
    if (!lines.next_record()) lines.fail("the file ends before the line '*Vertices COUNT'");
  } while (lines.field(0).starts_with("*network"));
  if (lines.field(0) != "*vertices") lines.fail("expected '*Vertices COUNT', but found " + excerpt(lines.text()));
  const auto size = static_cast<vertex>(lines.whole_number(lines.field(1), "the number of vertices", most_vertices));

  edge_collector edges(lines, {size, std::nullopt});
  std::string section = "*vertices";
  while (lines.next_record()) {
    if (lines.field(0).starts_with('*')) {
      section = lines.field(0);
      if (section == "*vertices") lines.fail("a second network starts here; save each in a file of its own");
      if (section == "*matrix") read_matrix_section(lines, edges, size);
    } else if (section == "*edges" || section == "*arcs") {
      read_edge(lines, edges);
    } else if (section == "*edgeslist" || section == "*arcslist") {
      read_list(lines, edges);
    } else if (section != "*vertices") {
      lines.fail("cannot read this line of the section " + excerpt(section));
    }
  }
  if (section == "*vertices") lines.fail("the file ends before '*Edges' or '*Arcs'");
  return edges.finish();
}

} // namespace graphs
