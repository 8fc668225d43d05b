// Formats what kernels have printed.
#pragma once

#include <ferry/runtime/abi/print_format.hpp>
#include <ferry/runtime/abi/records.hpp>

#include <bit>
#include <cstdio>
#include <span>
#include <string>

namespace ferry::detail {

/// Reads the records that `print_header` describes. A kernel that wrote out of bounds may have damaged them.
class print_reader {
public:
  explicit print_reader(std::span<const std::uint64_t> words) : rest_(words) {}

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
  std::span<const std::uint64_t> take(std::size_t count) {
    const auto front = rest_.first(std::min(count, rest_.size()));
    rest_ = rest_.subspan(front.size());
    return front;
  }
  std::uint64_t next() { return rest_.empty() ? 0 : take(1)[0]; }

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
    const auto bytes = take((word + 7) / 8);
    put(std::string(reinterpret_cast<const char*>(bytes.data()), std::min<std::size_t>(word, bytes.size_bytes()))
            .c_str());
  }

  std::span<const std::uint64_t> rest_;
  std::string text_;
};

} // namespace ferry::detail
