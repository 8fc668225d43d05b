// Edge lists: a table with a row for each edge.
#include "collector.hpp"
#include "columns.hpp"
#include "counts.hpp"
#include "formats.hpp"

#include <algorithm>

namespace graphs {
namespace {

constexpr std::string_view weight_advice = "; --columns can choose another column, or none";

/// Reads a number, or NetworkX's dictionary of attributes.
double read_weight(line_reader& lines, std::string_view text) {
  if (text == "{}") return 1;
  constexpr std::string_view key = "'weight': ";
  if (const std::size_t at = text.starts_with('{') ? text.find(key) : std::string::npos; at != std::string::npos) {
    text.remove_prefix(at + key.size());
    text = text.substr(0, text.find_first_of(",}"));
  }
  return lines.weight(text, weight_advice);
}

/// pandas calls unnamed columns 0, 1 and 2. Without its index, nothing tells that heading from an edge.
void note_possible_heading(line_reader& lines, const table& layout) {
  const table_row& first = layout.sample[0];
  if (layout.heading || (first.text != "0,1" && first.text != "0,1,2")) return;
  const auto has_vertex_0 = [](const table_row& row) { return row.field(0) == "0" || row.field(1) == "0"; };
  if (std::ranges::count_if(layout.sample, has_vertex_0) == 1)
    lines.note_at(first.line, "this line is taken as an edge; remove it if it names the columns");
}

[[noreturn]] void fail_on_width(const line_reader& lines, const table& layout) {
  const std::string expected =
      "expected " + std::to_string(layout.width()) + " fields, as on the first line, but found ";
  const bool may_be_list = !layout.heading && std::ranges::all_of(lines.fields(), is_number);
  lines.fail(expected + excerpt(lines.text()) +
             (may_be_list ? "; if each line lists neighbours, give --format adjacency or --format metis" : ""));
}

} // namespace

listed_graph read_edge_list(line_reader& lines, table layout, const read_options& options) {
  for (const table_row& title : layout.titles) lines.note_at(title.line, "skipped " + excerpt(title.text));
  separate_counts(lines, layout, options.format);
  note_possible_heading(lines, layout);
  name_row_names(lines, layout, !options.columns.empty());
  const edge_columns at = choose_columns(lines, layout, options.columns);

  row_reader rows(lines, layout);
  if (at.weight)
    for (const table_row& row : layout.sample) lines.learn_decimal_mark(row.field(*at.weight));
  edge_collector edges(lines);
  while (rows.next()) {
    if (layout.is_row_of_totals(lines.fields())) {
      lines.note_at(lines.line(), "skipped a row of totals");
      continue;
    }
    if (!rows.fits()) fail_on_width(lines, layout);
    edges.add({edges.id(lines.field(at.from)), edges.id(lines.field(at.to)),
               at.weight ? read_weight(lines, lines.field(*at.weight)) : 1});
  }
  listed_graph list = edges.finish();
  apply_counts(lines, layout, options.format, list);
  return list;
}

} // namespace graphs
