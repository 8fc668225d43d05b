#include "fields.hpp"

#include "numbers.hpp"

#include <algorithm>
#include <array>

namespace graphs {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_padding(char c) { return is_blank(c) || c == '"' || c == '\''; }
bool is_separator(char c) { return c == ',' || c == ';' || c == '|'; }

std::string_view without_padding(std::string_view text) {
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  return text;
}

bool starts_comment(std::string_view text) {
  if (!text.starts_with('#')) return text.starts_with('%') || text.starts_with("//");
  constexpr std::string_view spreadsheet_errors[] = {"#n/a",   "#ref!", "#value!", "#div/0!",
                                                     "#name?", "#num!", "#null!"};
  return std::ranges::none_of(spreadsheet_errors, [&](std::string_view error) { return text.starts_with(error); });
}

/// The position of the quote that closes the one at `opening`. Two quotes in a row stand for one.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != nowhere && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

/// What a line has outside its quotes and braces.
struct punctuation {
  std::size_t comment = nowhere;
  std::size_t semicolons = 0, bars = 0, commas = 0, tabs = 0;
  std::size_t gaps = 0; ///< Spaces between two numbers.
};

punctuation find_punctuation(std::string_view text, bool comments) {
  punctuation found, before_last_field;
  char previous = ','; // The last character that is not blank.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (comments && !is_digit(c) && starts_comment(text.substr(at))) {
      before_last_field.comment = at;
      break;
    }
    const bool after_blank = at != 0 && is_blank(text[at - 1]);
    found.semicolons += c == ';';
    found.bars += c == '|';
    found.commas += c == ',';
    found.tabs += c == '\t' && !is_separator(previous);
    found.gaps += is_digit(c) && after_blank && is_digit(previous);
    if (!is_blank(c) && !is_separator(c)) before_last_field = found;
    if (c == '"' && (after_blank || is_separator(previous))) at = std::min(closing_quote(text, at), text.size());
    if (c == '{' && after_blank) at = std::min(text.find('}', at), text.size());
    if (!is_blank(c)) previous = c;
  }
  return before_last_field;
}

/// The most frequent separator wins. Commas lose a tie, since numbers may have them too.
char likeliest_separator(const punctuation& found) {
  using candidate = std::pair<char, std::size_t>;
  // A single gap is more likely within a field, as between a date and a time.
  const std::size_t blanks = std::max(found.tabs, found.gaps >= 2 ? found.gaps : 0);
  const std::array<candidate, 4> candidates{
      {{';', found.semicolons}, {'|', found.bars}, {' ', blanks}, {',', found.commas}}};
  const auto [separator, count] = *std::ranges::max_element(candidates, {}, &candidate::second);
  return count == 0 ? ' ' : separator;
}

void split_at(std::string_view text, char separator, split_line& result) {
  const bool by_blanks = separator == ' ';
  const auto ends_field = [&](char c) { return by_blanks ? is_blank(c) : c == separator; };
  if (by_blanks)
    while (!text.empty() && (is_blank(text.back()) || is_separator(text.back()))) text.remove_suffix(1);

  for (std::size_t at = 0; at <= text.size(); ++at) {
    while (at < text.size() && is_blank(text[at]) && (by_blanks || text[at] != separator)) ++at;
    const std::size_t start = at;
    if (text.substr(at).starts_with('"')) {
      at = std::min(closing_quote(text, at), text.size());
      result.open_quote = at == text.size();
    } else if (text.substr(at).starts_with('{')) {
      // NetworkX writes an edge's attributes as a dictionary.
      at = std::min(text.find('}', at), text.size());
    }
    while (at < text.size() && !ends_field(text[at])) ++at;
    result.fields.push_back(without_padding(text.substr(start, at - start)));
  }
}

void split_once(std::string_view text, dialect style, split_line& result) {
  result.fields.clear();
  result.open_quote = false;
  if (style.comments && is_comment(text)) text = {};
  const punctuation found = find_punctuation(text, style.comments);
  text = text.substr(0, found.comment);
  const bool has_usual = style.separator != ' ' && text.find(style.separator) != nowhere;
  result.separator = has_usual ? style.separator : likeliest_separator(found);
  split_at(text, result.separator, result);
  result.cells = result.fields.size();

  // A spreadsheet fills short rows with its own separator, which need not be the line's.
  const auto is_filler = [](char c) { return is_separator(c) || is_blank(c); };
  while (!result.fields.empty()) {
    std::string_view& last = result.fields.back();
    while (!last.empty() && is_filler(last.back())) last.remove_suffix(1);
    if (!last.empty()) break;
    result.fields.pop_back();
  }
}

} // namespace

bool is_comment(std::string_view text) { return starts_comment(without_padding(text)); }

void split(std::string_view text, dialect style, split_line& result) {
  split_once(text, style, result);
  // A spreadsheet that held the whole line in one cell puts quotes around it.
  if (result.fields.size() == 1 && !result.open_quote) split_once(result.fields[0], style, result);
}

} // namespace graphs
