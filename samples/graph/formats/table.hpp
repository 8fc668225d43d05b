// Finds the parts of a table: a title, a heading that names the columns, and the rows.
#pragma once

#include "lines.hpp"

namespace graphs {

struct table_row {
  std::size_t line = 0;
  std::string text;
  std::vector<std::string> fields;

  /// Empty past the last field.
  std::string_view field(std::size_t index) const {
    return index < fields.size() ? std::string_view(fields[index]) : std::string_view();
  }
  bool has_only_whole_numbers() const;
  /// As in "u v".
  bool has_pair_of_names() const;
};

struct table {
  std::vector<std::string> comments; ///< Those above the first line with a field.
  std::vector<table_row> titles;     ///< Lines of text above the rows, other than the heading.
  std::vector<table_row> counts;     ///< Lines of numbers above the rows that cannot be rows.
  std::optional<table_row> heading;
  std::vector<table_row> sample; ///< The first rows. Never empty.
  bool sample_is_all = false;
  char separator = ' '; ///< The heading's.

  /// The number of fields that a row has, with its empty ones.
  std::size_t width() const;

  /// Whether a row's first field says that it sums up the others.
  template <class Text> bool is_row_of_totals(const std::vector<Text>& fields) const {
    for (std::size_t column = 0; column < fields.size(); ++column)
      if (!fields[column].empty()) return is_total(column, fields[column]);
    return false;
  }

private:
  bool is_total(std::size_t column, std::string_view text) const;
};

/// Reads the start of the file. Fails if it has no row of numbers.
table survey_table(line_reader& lines);

/// Goes through all the rows of a table, with the fields of each in the `line_reader`.
class row_reader {
public:
  row_reader(line_reader& lines, const table& layout);

  /// False at the end.
  bool next();
  /// Whether the row has as many fields as the table has columns.
  bool fits() const { return fits_; }

private:
  bool split_to_fit();

  line_reader& lines_;
  const table& layout_;
  std::size_t first_line_, width_;
  bool fits_ = false;
};

} // namespace graphs
