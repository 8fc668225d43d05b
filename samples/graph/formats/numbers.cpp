#include "numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace graphs {
namespace {

template <class T> std::optional<T> parse(std::string_view text) {
  T value = 0;
  const char *first = std::to_address(text.begin()), *last = std::to_address(text.end());
  const auto [end, problem] = std::from_chars(first, last, value);
  if (problem != std::errc{} || end != last) return std::nullopt;
  return value;
}

/// Removes a mark between thousands from the start of `text`, if there is one.
bool skip_group_mark(std::string_view& text, decimal_mark decimal) {
  const std::string_view other_mark = decimal == decimal_mark::point ? "," : ".";
  // The last three are no-break spaces, in Latin-1 and UTF-8.
  const std::string_view marks[] = {other_mark, " ", "'", "\xA0", "\xC2\xA0", "\xE2\x80\xAF"};
  const auto* found = std::ranges::find_if(marks, [&](std::string_view mark) { return text.starts_with(mark); });
  if (found == std::end(marks)) return false;
  text.remove_prefix(found->size());
  return true;
}

} // namespace

std::optional<double> parse_plain(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse<double>(text);
}

std::optional<double> parse_whole(std::string_view text) {
  if (const std::optional<std::uint32_t> digits = parse<std::uint32_t>(text)) return *digits;
  // Numerical programs write 3 as 3.0 or 3e+00. But 1.000 is also how some countries write a thousand.
  if (text.size() > 4 && text.ends_with(".000")) return std::nullopt;
  const std::optional<double> value = parse_plain(text);
  if (!value || *value < 0 || *value != std::floor(*value)) return std::nullopt;
  return value;
}

std::optional<double> parse_with(decimal_mark mark, std::string_view text) {
  if (mark == decimal_mark::point)
    if (const std::optional<double> value = parse_plain(text)) return value;

  std::string plain;
  const auto take = [&](std::size_t count) {
    plain += text.substr(0, count);
    text.remove_prefix(count);
    return count;
  };
  const auto take_digits = [&] { return take(std::ranges::find_if_not(text, is_digit) - text.begin()); };

  if (text.starts_with('-') || text.starts_with('+')) take(1);
  const bool leading_zero = text.starts_with('0');
  const std::size_t first_group = take_digits();
  const bool may_be_grouped = !leading_zero && first_group >= 1 && first_group <= 3;
  while (may_be_grouped && skip_group_mark(text, mark))
    if (take_digits() != 3) return std::nullopt;

  take(text.size());
  if (mark == decimal_mark::comma) {
    if (plain.find('.') != std::string::npos) return std::nullopt;
    std::ranges::replace(plain, ',', '.');
  }
  return parse_plain(plain);
}

bool is_number(std::string_view text) {
  return parse_with(decimal_mark::point, text) || parse_with(decimal_mark::comma, text);
}

std::optional<decimal_mark> mark_shown_by(std::string_view text) {
  const bool with_point = parse_with(decimal_mark::point, text).has_value();
  const bool with_comma = parse_with(decimal_mark::comma, text).has_value();
  if (with_point == with_comma) return std::nullopt;
  return with_point ? decimal_mark::point : decimal_mark::comma;
}

} // namespace graphs
