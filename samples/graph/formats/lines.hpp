// Goes through a file line by line, and says where a problem is.
#pragma once

#include "characters.hpp"
#include "fields.hpp"
#include "numbers.hpp"

namespace graphs {

/// Takes LF, CRLF or CR. Skips lines that only decorate a table: rules, code fences and Excel's `sep=`.
class line_reader {
public:
  line_reader(std::istream& in, std::string name, std::optional<decimal_mark> decimal);

  /// Goes back to before the first line.
  void rewind();
  /// Goes to the next line, even an empty one. False at the end.
  bool next_line();
  /// Goes to the next line that has a field. False at the end.
  bool next_record();
  /// Adds lines to the current one for as long as a quoted field goes on.
  void complete_quotes();
  /// Splits the current line anew.
  const split_line& split_as(dialect style);

  std::size_t line() const { return line_; }
  /// The line in lower case, with any comment.
  const std::string& text() const { return text_; }
  const std::vector<std::string_view>& fields() const { return split_.fields; }
  /// Empty past the last field.
  std::string_view field(std::size_t index) const { return index < fields().size() ? fields()[index] : ""; }

  /// Fails with a message that calls the number `what`.
  std::uint64_t whole_number(std::string_view text, std::string_view what, std::uint64_t limit) const;
  /// All of a file's weights must have the same decimal mark. `advice` ends the message for one that is no number.
  double weight(std::string_view text, std::string_view advice = "");
  /// Takes the decimal mark from a weight further down, if it shows one and none is known.
  void learn_decimal_mark(std::string_view text);
  void require_fields(std::size_t count, std::string_view form) const;

  /// These throw std::runtime_error with the file's name and the line's number.
  [[noreturn]] void fail(const std::string& problem) const { fail_at(line_, problem); }
  [[noreturn]] void fail_at(std::size_t line, const std::string& problem) const;

  /// Tells the user of something inferred or skipped.
  void note_at(std::size_t line, const std::string& remark);
  const std::vector<std::string>& notes() const { return notes_; }

private:
  bool append_line();
  std::string place(std::size_t line) const;

  character_reader characters_;
  std::string name_, text_;
  split_line split_;
  std::size_t line_ = 0;
  bool after_return_ = false;
  std::optional<decimal_mark> given_decimal_, decimal_;
  std::vector<std::string> notes_;
};

/// A short, printable form of `text` in quotes.
std::string excerpt(std::string_view text);

std::string lower_case(std::string text);

} // namespace graphs
