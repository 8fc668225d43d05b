// Adjacency matrices: a square table of weights, perhaps with labels above and to the left.
#include "formats.hpp"
#include "names.hpp"

#include <algorithm>

namespace graphs {
namespace {

bool is_no_edge(std::string_view text) {
  return text.empty() || text == "inf" || parse_with(decimal_mark::comma, text) == 0.0 || parse_plain(text) == 0.0;
}

/// 1 if the first column holds labels, and otherwise 0.
std::size_t first_entry(const table& layout) {
  if (!is_number(layout.sample[0].field(0))) return 1;
  if (!layout.heading) return 0;
  const bool first_is_unnamed =
      layout.heading->fields.size() < layout.width() || names_index(std::string(layout.heading->field(0)));
  const bool has_spare_column = layout.sample_is_all && layout.width() == layout.sample.size() + 1;
  return first_is_unnamed || has_spare_column ? 1 : 0;
}

std::string_view label_of_first_vertex(const table& layout) {
  if (first_entry(layout) == 1) return layout.sample[0].field(0);
  return layout.heading ? layout.heading->field(0) : "";
}

} // namespace

bool is_matrix(const line_reader& lines, const table& layout) {
  if (layout.heading && std::ranges::any_of(layout.heading->fields, is_known_name)) return false;
  const std::vector<table_row>& rows = layout.sample;
  const std::size_t first = first_entry(layout), size = layout.width() - first;
  const bool is_square = layout.sample_is_all ? size == rows.size() : size >= rows.size();
  if (!is_square || size < 2) return false;

  bool zero_diagonal = true, symmetric = true, zeros_and_ones = true;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    zero_diagonal &= is_no_edge(rows[i].field(first + i));
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const std::string_view entry = rows[i].field(first + j);
      symmetric &= entry == rows[j].field(first + i);
      zeros_and_ones &= is_no_edge(entry) || parse_plain(entry) == 1.0;
    }
  }
  constexpr std::size_t wider_than_edge_lists = 5;
  if (zero_diagonal && ((symmetric && size >= 3) || size >= wider_than_edge_lists)) return true;
  // "0 1" and "1 0" are one edge either way.
  const bool may_be_matrix =
      size == 2 ? zero_diagonal && symmetric && !zeros_and_ones : zero_diagonal || zeros_and_ones;
  if (may_be_matrix)
    lines.fail_at(rows[0].line,
                  "this may be an adjacency matrix or an edge list; give --format matrix or --format edges");
  return false;
}

listed_graph read_matrix(line_reader& lines, const table& layout) {
  const std::size_t first = first_entry(layout), size = layout.width() - first;
  const std::string_view first_label = label_of_first_vertex(layout);
  const vertex first_id = first_label == "0" ? 0 : 1;
  lines.note_at(layout.sample[0].line,
                "this is an adjacency matrix; its rows are numbered from " + std::to_string(first_id));

  // R has no name above the labels of the rows.
  table padded = layout;
  if (padded.heading) padded.heading->fields.resize(layout.width());
  row_reader rows(lines, padded);
  std::vector<edge> edges;
  vertex from = 0;
  for (; rows.next(); ++from) {
    if (from == size)
      lines.fail("the matrix of a graph must be square, but has more than " + std::to_string(size) + " rows");
    if (!rows.fits()) lines.fail("expected " + std::to_string(size) + " entries, but found " + excerpt(lines.text()));
    for (vertex to = 0; to < size; ++to) {
      const std::string_view entry = lines.field(first + to);
      if (is_no_edge(entry)) continue;
      if (edges.size() == most_edges) lines.fail("more edges than the limit of " + std::to_string(most_edges));
      edges.push_back({from, to, lines.weight(entry)});
    }
  }
  if (from != size)
    lines.fail("the file ends after " + std::to_string(from) + " of the matrix's " + std::to_string(size) + " rows");
  return {from, std::move(edges), first_id, {}};
}

} // namespace graphs
