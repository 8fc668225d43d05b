// Numbers as programs and spreadsheets write them.
#pragma once

#include "../read.hpp"

#include <optional>
#include <string_view>

namespace graphs {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// A number as C writes it.
std::optional<double> parse_plain(std::string_view text);

/// A whole number, 0 or more. A double holds every one up to the limits exactly.
std::optional<double> parse_whole(std::string_view text);

/// A number with the given decimal mark, and perhaps with the other mark or spaces between its thousands.
std::optional<double> parse_with(decimal_mark mark, std::string_view text);

/// Whether it is a number with either mark.
bool is_number(std::string_view text);

/// The mark, if `text` is a number with only one of the two. 2,5 and 1,234.5 show theirs; 7 and 1,234 do not.
std::optional<decimal_mark> mark_shown_by(std::string_view text);

} // namespace graphs
