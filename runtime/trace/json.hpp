// Writes JSON.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

namespace ferry::detail {

/// The length of the UTF-8 character that `text` starts with; 0 if it is malformed.
inline std::size_t character_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return 1;
  const std::size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
  std::uint32_t code = first & 0x7fU >> length;
  if (first < 0xc0 || first >= 0xf8 || text.size() < length) return 0;
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const std::uint32_t least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  return code >= least && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

struct json {
  [[gnu::cold]] json(std::string_view words) : text("\"") {
    while (!words.empty()) {
      const std::size_t length = character_length(words);
      const char first = words[0];
      if (length == 0)
        text += "\\ufffd";
      else if (length == 1 && (first < ' ' || first == '"' || first == '\\'))
        text += {'\\', 'u', '0', '0', static_cast<char>('0' + first / 16), "0123456789abcdef"[first % 16]};
      else
        text += words.substr(0, length);
      words.remove_prefix(length + (length == 0));
    }
    text += '"';
  }
  json(const char* words) : json(std::string_view(words)) {}
  json(const std::string& words) : json(std::string_view(words)) {}

  template <class Number>
    requires std::is_arithmetic_v<Number>
  json(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      text = number ? "true" : "false";
    } else {
      char digits[32];
      text.assign(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
      // JSON has no number for "inf" and "nan".
      if (text.back() > '9') text = '"' + text + '"';
    }
  }

  [[gnu::cold]] static json array(std::initializer_list<json> elements = {}) {
    json all('[', ']');
    for (const json& element : elements) all.add(element);
    return all;
  }
  [[gnu::cold]] static json object(std::initializer_list<std::pair<std::string_view, json>> members = {}) {
    json all('{', '}');
    for (const auto& [key, value] : members) all.add(key, value);
    return all;
  }

  void add(const json& element) { insert(element.text); }
  [[gnu::cold]] void add(std::string_view key, const json& value) { insert(json(key).text + ':' + value.text); }

  std::string text;

private:
  json(char open, char close) : text{open, close} {}
  void insert(const std::string& part) { text.insert(text.size() - 1, text.size() == 2 ? part : ',' + part); }
};

inline std::string base64(std::string_view bytes) {
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    const std::string_view three = bytes.substr(i, 3);
    std::uint32_t bits = 0;
    for (std::size_t k = 0; k < three.size(); ++k) bits |= static_cast<unsigned char>(three[k]) << (16 - 8 * k);
    for (std::size_t k = 0; k < 4; ++k)
      text += k > three.size()
                  ? '='
                  : "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[bits >> (18 - 6 * k) & 63];
  }
  return text;
}

} // namespace ferry::detail
