// <cstring>, and <cctype> in the "C" locale.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

std::size_t ferry_support_strlen(const char* text) {
  std::size_t length = 0;
  while (text[length] != 0) ++length;
  return length;
}

int ferry_support_memcmp(const unsigned char* a, const unsigned char* b, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i)
    if (a[i] != b[i]) return a[i] - b[i];
  return 0;
}

int ferry_support_bcmp(const unsigned char* a, const unsigned char* b, std::size_t size) {
  return ferry_support_memcmp(a, b, size);
}

int ferry_support_strncmp(const unsigned char* a, const unsigned char* b, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i)
    if (a[i] != b[i] || a[i] == 0) return a[i] - b[i];
  return 0;
}

int ferry_support_strcmp(const unsigned char* a, const unsigned char* b) {
  return ferry_support_strncmp(a, b, SIZE_MAX);
}

const unsigned char* ferry_support_memchr(const unsigned char* bytes, int wanted, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i)
    if (bytes[i] == static_cast<unsigned char>(wanted)) return bytes + i;
  return nullptr;
}

const char* ferry_support_strchr(const char* text, int wanted) {
  for (; *text != static_cast<char>(wanted); ++text)
    if (*text == 0) return nullptr;
  return text;
}

char* ferry_support_strcpy(char* to, const char* from) {
  for (std::size_t i = 0;; ++i) {
    const char next = from[i];
    to[i] = next;
    if (next == 0) return to;
  }
}

int ferry_support_isdigit(int c) { return c >= '0' && c <= '9'; }
int ferry_support_islower(int c) { return c >= 'a' && c <= 'z'; }
int ferry_support_isupper(int c) { return c >= 'A' && c <= 'Z'; }
int ferry_support_tolower(int c) { return ferry_support_isupper(c) ? c + ('a' - 'A') : c; }
int ferry_support_toupper(int c) { return ferry_support_islower(c) ? c - ('a' - 'A') : c; }
int ferry_support_isalpha(int c) { return ferry_support_islower(c) || ferry_support_isupper(c); }
int ferry_support_isalnum(int c) { return ferry_support_isalpha(c) || ferry_support_isdigit(c); }
int ferry_support_isxdigit(int c) { return ferry_support_isdigit(c) || ((c | 32) >= 'a' && (c | 32) <= 'f'); }
int ferry_support_isblank(int c) { return c == ' ' || c == '\t'; }
int ferry_support_isspace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
int ferry_support_isprint(int c) { return c >= ' ' && c <= '~'; }
int ferry_support_isgraph(int c) { return c > ' ' && c <= '~'; }
int ferry_support_ispunct(int c) { return ferry_support_isgraph(c) && !ferry_support_isalnum(c); }
int ferry_support_iscntrl(int c) { return (c >= 0 && c < ' ') || c == 127; }

} // extern "C"
