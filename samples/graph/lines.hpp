// Splits text into lines and fields, however an editor or a spreadsheet saved it.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

namespace graphs {

/// Takes UTF-8 or UTF-16 with a byte-order mark; LF, CRLF or CR; spaces, tabs, commas or semicolons; and quotes.
class line_reader {
public:
  line_reader(std::istream& in, std::string name);

  /// Goes to the next line that has a field or a comment. False at the end.
  bool next_line();
  /// Goes on until the current line has a field. False at the end.
  bool skip_comments();
  bool next_record() { return next_line() && skip_comments(); }

  /// The line in lower case, with any comment.
  const std::string& text() const { return text_; }
  /// What comes before any `#`, `%` or `//`.
  const std::vector<std::string_view>& fields() const { return fields_; }

  /// These fail with a message that calls the field `what`.
  std::uint64_t whole_number(std::size_t field, const std::string& what, std::uint64_t limit) const;
  double real_number(std::size_t field, const std::string& what) const;
  void require_fields(std::size_t count, const std::string& form) const;

  /// Throws std::runtime_error with the file's name and the line's number.
  [[noreturn]] void fail(const std::string& problem) const;

private:
  enum class encoding : std::uint8_t { bytes, utf16_little, utf16_big };

  int next_character();
  bool read_line();
  void split();

  std::streambuf& in_;
  std::string name_, text_;
  std::vector<std::string_view> fields_;
  std::size_t line_ = 0;
  encoding encoding_ = encoding::bytes;
  bool after_return_ = false;
  std::size_t commas_ = 0; ///< Between the fields.
};

/// A short, printable form of `text` in quotes.
std::string excerpt(std::string_view text);

} // namespace graphs
