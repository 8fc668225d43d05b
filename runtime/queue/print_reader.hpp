// Formats what kernels have printed.
#pragma once

#include <ferry/runtime/abi/print_format.hpp>
#include <ferry/runtime/abi/records.hpp>

#include <bit>
#include <cstdio>
#include <string>
#include <vector>

namespace ferry::detail {

/// Reads the records that `print_header` describes. A kernel that wrote out of bounds may have damaged them.
class print_reader {
public:
  explicit print_reader(const std::vector<std::uint64_t>& words) : words_(words) {}

  /// `format_of(kernel_id, index)` gives null for what it does not know.
  std::string text(auto format_of) {
    while (const std::uint64_t head = next()) {
      const std::string* whole = format_of(static_cast<std::uint32_t>(head), (head >> 32) - 1);
      if (!whole) break;
      for (std::string_view format = *whole; !format.empty();) add(format_part(format));
    }
    return std::move(text_);
  }

private:
  std::uint64_t next() { return read_ < words_.size() ? words_[read_++] : 0; }

  std::string next_text(std::size_t length) {
    constexpr std::size_t word = sizeof(std::uint64_t);
    std::string text(reinterpret_cast<const char*>(words_.data() + read_),
                     std::min(length, (words_.size() - read_) * word));
    read_ += (text.size() + word - 1) / word;
    return text;
  }

  void append(const char* conversion, auto... arguments) {
    const int length = std::snprintf(nullptr, 0, conversion, arguments...);
    if (length <= 0) return;
    text_.resize(text_.size() + length);
    std::snprintf(&*(text_.end() - length), length + std::size_t{1}, conversion, arguments...);
  }

  void add(const format_part& part) {
    using enum format_part::takes;
    text_ += part.text;
    if (part.argument == nothing) {
      if (!part.conversion.empty()) text_ += '%';
      return;
    }
    const int first = part.stars > 0 ? static_cast<int>(next()) : 0;
    const int second = part.stars > 1 ? static_cast<int>(next()) : 0;
    const auto put = [&, conversion = std::string(part.conversion)](auto value) {
      if (part.stars == 0) append(conversion.c_str(), value);
      if (part.stars == 1) append(conversion.c_str(), first, value);
      if (part.stars == 2) append(conversion.c_str(), first, second, value);
    };
    const std::uint64_t word = next();
    if (part.argument == real) return put(std::bit_cast<double>(word));
    if (part.argument == pointer) return put(std::bit_cast<void*>(word));
    if (part.argument == integer) return part.is_long ? put(word) : put(static_cast<int>(word));
    put(next_text(word).c_str());
  }

  const std::vector<std::uint64_t>& words_;
  std::size_t read_ = 0;
  std::string text_;
};

} // namespace ferry::detail
