// Splits one line into fields, however an editor or a spreadsheet saved it.
#pragma once

#include <string_view>
#include <vector>

namespace graphs {

struct dialect {
  /// Separates the fields of a line that has it. Any other line shows its own separator: a semicolon, a bar, a comma,
  /// or runs of spaces and tabs.
  char separator = ' ';
  /// Whether `#`, `%` and `//` start a comment.
  bool comments = true;
};

struct split_line {
  /// Without quotes and padding. An empty field stays, so that those after it keep their places, unless none follows.
  std::vector<std::string_view> fields;
  std::size_t cells = 0; ///< The number of fields, with the empty ones at the end.
  char separator = ' ';
  bool open_quote = false; ///< The last field's quote is not closed.
};

/// Fills `result`, whose memory is reused from line to line, with views of `text`.
void split(std::string_view text, dialect style, split_line& result);

/// Whether all of the line is a comment.
bool is_comment(std::string_view text);

} // namespace graphs
