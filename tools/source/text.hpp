// Makes source text: names, comments and lists.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <set>
#include <string>
#include <vector>

namespace ferry::tools {

/// `{0}` is the first of `values`, and `{{` is a brace.
template <class... Values> std::string formatted(const char* pattern, const Values&... values) {
  return llvm::formatv(pattern, values...).str();
}

inline bool is_in_word(char c) { return llvm::isAlnum(c) || c == '_'; }

/// The words of some code, in order, but not those of its comments.
std::vector<llvm::StringRef> words_of(llvm::StringRef code);

/// Any text, so that it stays inside a comment of one line.
std::string as_comment(llvm::StringRef text);

/// Lines that start with `first` and then with `next`, and hold `parts` with `separator` between them.
std::string wrap(const std::string& first, const std::string& next, const std::vector<std::string>& parts,
                 const std::string& separator);

/// `head(items)`, over several lines if need be.
std::string call_of(const std::string& head, const std::vector<std::string>& items);

/// Hands out names that are legal and distinct in C, C++ and Fortran alike.
class name_pool {
public:
  /// A name close to `wish`, which may be any text.
  std::string take(llvm::StringRef wish);

private:
  std::set<std::string> taken_; ///< In lower case.
};

} // namespace ferry::tools
