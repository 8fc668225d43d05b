// Joins texts and numbers. A chain of `+` makes ten times the code, and programs may compile the runtime themselves.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace ferry::detail {

/// It refers to its text, so it lives only as an argument.
struct text_part {
  text_part(std::string_view text) : text(text) {}
  text_part(const char* text) : text(text) {}
  text_part(const std::string& text) : text(text) {}
  template <class Count, std::enable_if_t<std::is_unsigned_v<Count>, int> = 0>
  text_part(Count number) : number(number), is_number(true) {}

  std::string_view text;
  std::uint64_t number = 0;
  bool is_number = false;
};

using text_parts = std::initializer_list<text_part>;

[[gnu::noinline]] inline std::string join(text_parts parts) {
  std::string whole;
  for (const text_part& part : parts) {
    if (part.is_number)
      whole += std::to_string(part.number);
    else
      whole += part.text;
  }
  return whole;
}

} // namespace ferry::detail
