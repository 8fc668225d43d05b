#include "source/text.hpp"

namespace ferry::tools {

namespace {

constexpr std::size_t line_width = 110;

/// Keywords of C, C++ and CUDA, their libraries' macros, and what the entry points themselves use.
constexpr llvm::StringLiteral reserved_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype "
    "default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline "
    "int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch "
    "template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using "
    "virtual void volatile wchar_t while xor xor_eq "
    "EOF INFINITY NAN NULL errno linux main math_errhandling stderr stdin stdout unix "
    "calloc dim3 failure free iso_c_binding status stream "
    "c_double c_float c_int c_int8_t c_int16_t c_int32_t c_int64_t c_size_t "
    "int8_t int16_t int32_t int64_t size_t uint8_t uint16_t uint32_t uint64_t uintptr_t ";

/// Fortran takes no notice of case.
bool is_reserved(llvm::StringRef name) {
  const auto is_listed = [](llvm::StringRef word) { return reserved_words.contains(" " + word.str() + " "); };
  const bool is_fortrans = name.starts_with_insensitive("c_") || name.equals_insensitive("status");
  return is_listed(name) || (is_fortrans && is_listed(name.lower()));
}

/// Such names belong to the file's own functions and variables, or to CUDA.
bool has_reserved_start(llvm::StringRef name) {
  const bool is_cudas = name.size() > 4 && name.starts_with("cuda") && llvm::isUpper(name[4]);
  return name.starts_with("ferry_") || is_cudas;
}

/// Letters and digits, with one underscore for each run of anything else between them.
std::string as_identifier(llvm::StringRef text) {
  // Fortran allows 63 characters, and a name may get a suffix.
  constexpr std::size_t longest = 48;
  std::string name;
  for (const char c : text)
    if (llvm::isAlnum(c))
      name += c;
    else if (!name.empty() && name.back() != '_')
      name += '_';
  if (name.empty() || llvm::isDigit(name[0]) || has_reserved_start(name)) name.insert(0, "the_");
  return llvm::StringRef(name).take_front(longest).rtrim('_').str();
}

} // namespace

std::vector<llvm::StringRef> words_of(llvm::StringRef code) {
  std::vector<llvm::StringRef> words;
  while (!code.empty()) {
    const llvm::StringRef word = code.take_while(is_in_word);
    if (!word.empty()) words.push_back(word);
    code = code.starts_with("//") ? code.split('\n').second : code.drop_front(std::max<std::size_t>(word.size(), 1));
  }
  return words;
}

std::string as_comment(llvm::StringRef text) {
  std::string safe;
  for (const char c : text) {
    // A backslash would join the next line to this one, and C99 spells one with two question marks too.
    if (c == '?' && safe.ends_with('?')) safe += ' ';
    safe += c == '\\' ? '/' : static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return safe;
}

std::string wrap(const std::string& first, const std::string& next, const std::vector<std::string>& parts,
                 const std::string& separator) {
  std::string done, line = first;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::string part = i + 1 < parts.size() ? parts[i] + separator : parts[i];
    if (i != 0 && line.size() + 1 + part.size() > line_width)
      done += std::exchange(line, next) + "\n";
    else if (i != 0)
      line += ' ';
    line += part;
  }
  return done + line;
}

std::string call_of(const std::string& head, const std::vector<std::string>& items) {
  const std::size_t indent = head.find_first_not_of(' ') + 4;
  return wrap(head + "(", std::string(indent, ' '), items, ",") + ")";
}

std::string name_pool::take(llvm::StringRef wish) {
  const std::string stem = as_identifier(wish);
  std::string name = stem;
  for (int number = 2; is_reserved(name) || !taken_.insert(llvm::StringRef(name).lower()).second; ++number)
    name = formatted("{0}_{1}", stem, number);
  return name;
}

} // namespace ferry::tools
