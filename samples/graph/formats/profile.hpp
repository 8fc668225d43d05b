// What the sample of a table shows about its columns.
#pragma once

#include "table.hpp"

namespace graphs {

struct column_profile {
  std::size_t index;
  std::string name;
  bool is_empty = true;
  bool has_amounts = false; ///< Some field is a number, or like one, as "5 km" is.
  bool is_whole = true;     ///< Every field is a whole number.
  bool counts_rows = true;  ///< It rises by one in each row, from 0 or 1 unless there are many.
  bool rises = true;        ///< As an index does after some rows were dropped.
  bool is_arrow = true;     ///< As in "1 -> 2".

  /// For messages.
  std::string label() const;
};

std::vector<column_profile> profile_columns(const table& layout);

/// For a table whose first column counts the rows: whether its first two columns are a path, a ring or a tree's
/// parents. That explains the counting without an index.
bool is_path_or_tree(const table& layout);

/// For the same, with a third column whose numbers are too large to be its vertices.
bool is_path_with_weights(const table& layout);

/// For three columns of whole numbers whose first counts the rows: whether the other two look like edges.
bool may_be_indexed_edges(const table& layout);

/// For three such columns: whether each row is a vertex and two neighbours that list it too.
bool may_be_adjacency_lists(const table& layout);

} // namespace graphs
