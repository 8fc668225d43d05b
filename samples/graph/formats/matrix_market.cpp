// Matrix Market's coordinate format: a banner, a line of sizes, and a line for each entry.
#include "collector.hpp"
#include "formats.hpp"

namespace graphs {

bool find_matrix_market_banner(line_reader& lines) {
  while (lines.next_line() && lines.fields().empty()) {
    const std::size_t start = lines.text().find_first_not_of(" \t\"%");
    if (start != std::string::npos && lines.text().substr(start).starts_with("matrixmarket")) return true;
  }
  return false;
}

listed_graph read_matrix_market(line_reader& lines) {
  if (!find_matrix_market_banner(lines))
    lines.fail("expected '%%MatrixMarket matrix coordinate ...' before this line; "
               "--format counted reads a line of sizes and then edges");
  const auto says = [&](const char* word) { return lines.text().find(word) != std::string::npos; };
  if (!says("coordinate")) lines.fail("only Matrix Market's coordinate format holds a graph");
  if (says("skew")) lines.fail("a skew-symmetric matrix gives an edge two weights; save it as a pattern");
  const bool pattern = says("pattern");
  if (!pattern && !says("real") && !says("integer") && !says("double"))
    lines.fail("the matrix must be of type pattern, integer or real");

  if (!lines.next_record()) lines.fail("the file ends before the line 'ROWS COLUMNS ENTRIES'");
  lines.require_fields(3, "'ROWS COLUMNS ENTRIES'");
  const declared_size size = read_size(lines, 0, 2);
  if (lines.whole_number(lines.field(1), "the number of columns", most_vertices) != size.vertices)
    lines.fail("the matrix of a graph must be square");

  edge_collector edges(lines, size);
  while (lines.next_record()) {
    lines.require_fields(pattern ? 2 : 3, pattern ? "'ROW COLUMN'" : "'ROW COLUMN VALUE'");
    edges.add({edges.id(lines.field(0)), edges.id(lines.field(1)), pattern ? 1 : lines.weight(lines.field(2))});
  }
  return edges.finish();
}

} // namespace graphs
