// DIMACS: the first letter of each line gives its kind.
#include "collector.hpp"
#include "formats.hpp"

namespace graphs {
namespace {

/// The first word of a line, whatever punctuation a comment has after it.
std::string_view kind(const line_reader& lines) {
  return lines.field(0).substr(0, lines.field(0).find_first_of(" \t,;"));
}

bool is_remark(const line_reader& lines) { return kind(lines).starts_with('c'); }
bool is_edge(const line_reader& lines) { return kind(lines) == "a" || kind(lines) == "e"; }

} // namespace

bool starts_dimacs(line_reader& lines) {
  if (kind(lines) == "c")
    while (is_remark(lines))
      if (!lines.next_record()) return true;
  // The same letters may name the columns of an edge list, but then no number follows them.
  return (kind(lines) == "p" || is_edge(lines)) && is_number(lines.fields().back());
}

listed_graph read_dimacs(line_reader& lines) {
  do {
    if (!lines.next_record()) lines.fail("the file ends before the line 'p TYPE VERTICES EDGES'");
  } while (is_remark(lines));
  if (kind(lines) != "p") lines.fail("expected 'p TYPE VERTICES EDGES' before " + excerpt(lines.text()));
  lines.require_fields(4, "'p TYPE VERTICES EDGES'");
  if (lines.field(1) == "cnf") lines.fail("this is a formula, not a graph");
  if (lines.field(1) == "min") lines.fail("an arc of a flow problem has bounds and a cost, not one weight");

  edge_collector edges(lines, read_size(lines, 2, 3));
  while (lines.next_record()) {
    // Lines of kind n describe vertices, which no algorithm here asks about.
    if (is_remark(lines) || kind(lines) == "n") continue;
    // The PACE challenges leave out the letter of an edge.
    if (lines.fields().size() == 2 && is_number(kind(lines))) {
      edges.add({edges.id(lines.field(0)), edges.id(lines.field(1)), 1});
      continue;
    }
    if (!is_edge(lines)) lines.fail("expected a line of kind a, e or c, but found " + excerpt(lines.text()));
    const bool weighted = lines.fields().size() > 3 || kind(lines) == "a";
    lines.require_fields(weighted ? 4 : 3, "'a FROM TO WEIGHT' or 'e FROM TO'");
    edges.add({edges.id(lines.field(1)), edges.id(lines.field(2)), weighted ? lines.weight(lines.field(3)) : 1});
  }
  return edges.finish();
}

} // namespace graphs
