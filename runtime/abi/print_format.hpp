// Takes a format of `printf` apart. The compiler and the runtime both include this file.
#pragma once

#include <algorithm>
#include <string_view>

namespace ferry::detail {

/// Plain text, and the conversion after it.
struct format_part {
  enum class takes : unsigned char { nothing, integer, real, text, pointer, unsupported };
  static constexpr int no_precision = -1, last_star = -2;

  /// Removes the part from the front of `format`.
  explicit format_part(std::string_view& format) {
    const auto take = [&](std::size_t count) {
      const std::string_view front = format.substr(0, count);
      format.remove_prefix(front.size());
      return front;
    };
    const auto take_all = [&](std::string_view set) { return take(format.find_first_not_of(set)); };
    const auto take_star = [&] {
      if (!format.starts_with('*')) return false;
      take(1);
      ++stars;
      return true;
    };
    text = take(format.find('%'));
    const std::string_view rest = format;
    if (take(1).empty()) return;
    take_all("-+ #0'");
    if (!take_star()) take_all("0123456789");
    if (format.starts_with('.')) {
      take(1);
      precision = take_star() ? last_star : 0;
      for (const char digit : take_all("0123456789")) precision = std::min(precision, 1 << 24) * 10 + (digit - '0');
    }
    const std::string_view length = take_all("hlzjt"), letter = take(1);
    conversion = rest.substr(0, rest.size() - format.size());
    is_long = !length.empty() && length[0] != 'h';
    const auto is = [&](std::string_view set) { return !letter.empty() && set.find(letter) != std::string_view::npos; };
    argument = conversion == "%%"                      ? takes::nothing
               : is("diouxX") || (is("c") && !is_long) ? takes::integer
               : is("fFeEgGaA")                        ? takes::real
               : is("s") && !is_long                   ? takes::text
               : is("p")                               ? takes::pointer
                                                       : takes::unsupported;
  }

  std::string_view text, conversion; ///< The conversion is empty at the end of the format.
  takes argument = takes::nothing;
  int stars = 0; ///< Each takes an `int` before the argument.
  int precision = no_precision;
  bool is_long = false;
};

} // namespace ferry::detail
