// The line of counts that may come before an edge list: 'VERTICES EDGES', 'EDGES VERTICES', 'ROWS COLUMNS ENTRIES',
// or one of the two counts alone.
#pragma once

#include "table.hpp"

namespace graphs {

/// Moves the table's first row to its `counts` if it is no edge. Fails if it may be either and `format` does not say.
void separate_counts(line_reader& lines, table& layout, std::optional<file_format> format);

/// Gives `list` the number of vertices that the table's counts declare. Fails if they do not fit it.
void apply_counts(const line_reader& lines, const table& layout, std::optional<file_format> format, listed_graph& list);

} // namespace graphs
