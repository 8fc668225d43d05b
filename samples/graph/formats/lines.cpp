#include "lines.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace graphs {
namespace {

// A line of METIS lists all of a vertex's neighbours, which may be millions.
constexpr std::size_t longest_line = 1 << 24;
constexpr std::size_t longest_quotation = 1 << 16, most_notes = 10;
constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool is_decoration(std::string_view text) {
  if (text.empty() || is_digit(text[0])) return false;
  const bool is_rule =
      text.find_first_not_of("-=+|: \t") == std::string::npos && text.find_first_of("-=") != std::string::npos;
  return is_rule || text.starts_with("```") || text.starts_with("sep=") || text.starts_with("\"sep=");
}

} // namespace

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char c) { return (c < ' ' && c != '\t') || c > '~'; }, '?');
  return "'" + shown + (text.size() > longest ? "...'" : "'");
}

std::string lower_case(std::string text) {
  for (char& c : text) c = lower_case(c);
  return text;
}

line_reader::line_reader(std::istream& in, std::string name, std::optional<decimal_mark> decimal)
    : characters_(in), name_(std::move(name)), given_decimal_(decimal), decimal_(decimal) {}

void line_reader::rewind() {
  characters_.rewind();
  split_.fields.clear();
  line_ = 0;
  after_return_ = false;
  decimal_ = given_decimal_;
}

bool line_reader::append_line() {
  int c = characters_.next();
  if (after_return_ && c == '\n') c = characters_.next();
  if (c == character_reader::end_of_file) return false;
  ++line_;
  for (; c != character_reader::end_of_file && c != '\n' && c != '\r'; c = characters_.next()) {
    if (c == 0) fail("this is not a text file: it has a zero byte; unpack it, or save it as CSV in UTF-8");
    if (text_.size() >= longest_line) fail("the line is longer than " + std::to_string(longest_line) + " characters");
    text_ += lower_case(static_cast<char>(c));
  }
  after_return_ = c == '\r';
  return true;
}

bool line_reader::next_line() {
  split_.fields.clear();
  do {
    text_.clear();
    if (!append_line()) return false;
    // Files that were joined have a mark in the middle too.
    if (text_.starts_with(utf8_mark)) text_.erase(0, utf8_mark.size());
  } while (is_decoration(text_));
  split_as({});
  return true;
}

bool line_reader::next_record() {
  while (next_line())
    if (!fields().empty()) return true;
  return false;
}

void line_reader::complete_quotes() {
  const std::size_t opening_line = line_;
  while (split_.open_quote) {
    text_ += ' ';
    const std::size_t added = text_.size();
    if (added > longest_quotation || !append_line()) fail_at(opening_line, "a quote on this line is never closed");
    if (text_.find('"', added) != std::string::npos) split_as({});
  }
}

const split_line& line_reader::split_as(dialect style) {
  split(text_, style, split_);
  return split_;
}

std::uint64_t line_reader::whole_number(std::string_view text, std::string_view what, std::uint64_t limit) const {
  const std::optional<double> value = parse_whole(text);
  if (!value) {
    const std::size_t gap = text.find_first_of(" \t,;");
    if (gap != std::string::npos && is_number(text.substr(0, gap)) && !is_number(text))
      fail("the fields are separated in two ways in " + excerpt(text_) + "; use one separator");
    fail(std::string(what) + " must be a plain whole number, 0 or more, not " + excerpt(text));
  }
  if (*value > static_cast<double>(limit))
    fail(std::string(what) + " is " + excerpt(text) + ", past the limit of " + std::to_string(limit));
  return static_cast<std::uint64_t>(*value);
}

void line_reader::learn_decimal_mark(std::string_view text) {
  if (!decimal_) decimal_ = mark_shown_by(text);
}

double line_reader::weight(std::string_view text, std::string_view advice) {
  const bool has_mark = std::ranges::any_of(text, [](char c) { return c == '.' || c == ','; });
  if (has_mark && !decimal_ && is_number(text)) {
    learn_decimal_mark(text);
    if (!decimal_ && !parse_plain(text))
      fail("the comma in " + excerpt(text) +
           " may mark decimals or thousands; give --decimal comma or --decimal point");
    if (!decimal_) decimal_ = decimal_mark::point;
  }
  const std::optional<double> value = parse_with(decimal_.value_or(decimal_mark::point), text);
  if (!value && is_number(text))
    fail("the weight " + excerpt(text) + " does not fit a decimal " +
         (decimal_ == decimal_mark::comma ? "comma" : "point") +
         "; write all weights alike, and give --decimal comma or --decimal point");
  if (!value || !std::isfinite(*value))
    fail("a weight must be a finite number, not " + excerpt(text) + std::string(advice));
  return *value;
}

void line_reader::require_fields(std::size_t count, std::string_view form) const {
  if (fields().size() != count) fail("expected " + std::string(form) + ", but found " + excerpt(text_));
}

std::string line_reader::place(std::size_t line) const {
  return name_ + ":" + std::to_string(std::max<std::size_t>(line, 1)) + ": ";
}

void line_reader::fail_at(std::size_t line, const std::string& problem) const {
  throw std::runtime_error(place(line) + problem);
}

void line_reader::note_at(std::size_t line, const std::string& remark) {
  if (notes_.size() < most_notes) notes_.push_back(place(line) + "note: " + remark);
}

} // namespace graphs
