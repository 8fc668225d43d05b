// Decides which columns of an edge list hold the vertices and the weight.
#pragma once

#include "table.hpp"

namespace graphs {

struct edge_columns {
  std::size_t from = 0, to = 1;
  std::optional<std::size_t> weight;
};

/// Takes the columns that the user gave, if any. Fails if the table leaves a doubt.
edge_columns choose_columns(line_reader& lines, const table& layout, const std::vector<std::string>& given);

/// Gives the heading a name for each field of the rows, where R left out that of its row names.
void name_row_names(const line_reader& lines, table& layout, bool columns_are_given);

} // namespace graphs
