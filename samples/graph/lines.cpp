#include "lines.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

namespace graphs {
namespace {

constexpr int end_of_file = std::char_traits<char>::eof();
constexpr std::size_t longest_line = 1 << 20;
constexpr std::string_view padding = " \t\"'", separators = " \t\"',;", utf8_mark = "\xEF\xBB\xBF";

template <class T> bool parse(std::string_view text, T& value) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const char *first = std::to_address(text.begin()), *last = std::to_address(text.end());
  const auto [end, problem] = std::from_chars(first, last, value);
  return problem == std::errc{} && end == last;
}

} // namespace

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char c) { return (c < ' ' && c != '\t') || c > '~'; }, '?');
  return "'" + shown + (text.size() > longest ? "...'" : "'");
}

line_reader::line_reader(std::istream& in, std::string name) : in_(*in.rdbuf()), name_(std::move(name)) {
  const int first = in_.sgetc();
  if (first != 0xFF && first != 0xFE) return;
  encoding_ = first == 0xFF ? encoding::utf16_little : encoding::utf16_big;
  in_.sbumpc();
  if (in_.sbumpc() != (first ^ 1)) fail("this is not a text file");
}

int line_reader::next_character() {
  const int first = in_.sbumpc();
  if (encoding_ == encoding::bytes || first == end_of_file) return first;
  const int second = in_.sbumpc();
  const auto [low, high] = encoding_ == encoding::utf16_little ? std::pair(first, second) : std::pair(second, first);
  // Only comments have any use for other characters.
  return high == 0 && second != end_of_file ? low : '?';
}

bool line_reader::read_line() {
  text_.clear();
  fields_.clear();
  int c = next_character();
  if (after_return_ && c == '\n') c = next_character();
  if (c == end_of_file) return false;
  ++line_;
  for (; c != end_of_file && c != '\n' && c != '\r'; c = next_character()) {
    if (c == 0) fail("this is not a text file");
    if (text_.size() == longest_line) fail("the line is longer than " + std::to_string(longest_line) + " characters");
    text_ += static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
  }
  after_return_ = c == '\r';
  // Files that were joined have a mark in the middle too.
  if (text_.starts_with(utf8_mark)) text_.erase(0, utf8_mark.size());
  return true;
}

void line_reader::split() {
  std::string_view rest = text_;
  rest = rest.substr(0, std::min(rest.find_first_of("#%"), rest.find("//")));
  rest = rest.substr(0, rest.find_last_not_of(separators) + 1);
  commas_ = static_cast<std::size_t>(std::ranges::count(rest, ','));
  const auto skip_padding = [&] { rest.remove_prefix(std::min(rest.find_first_not_of(padding), rest.size())); };
  for (skip_padding(); !rest.empty(); skip_padding()) {
    // An empty field stays, so that those after it keep their places.
    fields_.push_back(rest.substr(0, rest.find_first_of(separators)));
    rest.remove_prefix(fields_.back().size());
    skip_padding();
    if (rest.starts_with(',') || rest.starts_with(';')) rest.remove_prefix(1);
  }
}

bool line_reader::next_line() {
  while (read_line()) {
    if (text_.find_first_not_of(separators) == std::string::npos) continue;
    split();
    return true;
  }
  return false;
}

bool line_reader::skip_comments() {
  while (fields_.empty())
    if (!next_line()) return false;
  return true;
}

std::uint64_t line_reader::whole_number(std::size_t field, const std::string& what, std::uint64_t limit) const {
  // Numerical programs write 3 as 3.0 or 3e+00. A double holds every number up to the limits exactly.
  // But 1.000 is also how some countries write a thousand.
  const std::string_view text = fields_[field];
  const bool grouped = text.size() > 4 && text.ends_with(".000");
  double value = 0;
  if (grouped || !parse(text, value) || value < 0 || value != std::floor(value))
    fail(what + " must be a plain whole number, 0 or more, not " + excerpt(text));
  if (value > static_cast<double>(limit))
    fail(what + " is " + excerpt(text) + ", past the limit of " + std::to_string(limit));
  return static_cast<std::uint64_t>(value);
}

double line_reader::real_number(std::size_t field, const std::string& what) const {
  double value = 0;
  if (!parse(fields_[field], value) || !std::isfinite(value))
    fail(what + " must be a finite number, not " + excerpt(fields_[field]));
  return value;
}

void line_reader::require_fields(std::size_t count, const std::string& form) const {
  // In "1 2,5", the comma may be part of a number.
  if (commas_ != 0 && commas_ + 1 != fields_.size())
    fail("the fields are separated in two ways in " + excerpt(text_) + "; write numbers without commas, as in 1234.5");
  if (fields_.size() != count) fail("expected " + form + ", but found " + excerpt(text_));
}

void line_reader::fail(const std::string& problem) const {
  throw std::runtime_error(name_ + ":" + std::to_string(std::max<std::size_t>(line_, 1)) + ": " + problem);
}

} // namespace graphs
