// The reader of each format, and the test that recognises it. A reader expects to be at the start of the file.
#pragma once

#include "../read.hpp"
#include "lines.hpp"
#include "table.hpp"

namespace graphs {

/// Goes to the banner, or else to the first line with a field.
bool find_matrix_market_banner(line_reader& lines);
listed_graph read_matrix_market(line_reader& lines);

/// The `starts_` tests expect to be on the first line with a field. That for DIMACS moves on past comments.
bool starts_dimacs(line_reader& lines);
listed_graph read_dimacs(line_reader& lines);

bool starts_pajek(const line_reader& lines);
listed_graph read_pajek(line_reader& lines);

bool starts_adjacency_lists(const line_reader& lines);
listed_graph read_adjacency_lists(line_reader& lines);

/// METIS has no mark, so only reading a whole file recognises it. Fails if the file is an edge list just as well,
/// unless its name says METIS.
std::optional<listed_graph> read_if_metis(line_reader& lines, bool named_metis);
listed_graph read_metis(line_reader& lines);

/// Fails if the table may be an adjacency matrix, but may as well be an edge list.
bool is_matrix(const line_reader& lines, const table& layout);
listed_graph read_matrix(line_reader& lines, const table& layout);

listed_graph read_edge_list(line_reader& lines, table layout, const read_options& options);

} // namespace graphs
