#include "symbols.hpp"

#include "json.hpp"
#include "system.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <unistd.h>

namespace ferry::tools {

namespace {

using names = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, names starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

bool contains_any(std::string_view text, names parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
}

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// A compiler or an environment may bring copies of the run-time libraries, so those are known by name too.
bool may_be_users_module(const std::string& path) {
  return !path.empty() && !starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"}) &&
         !starts_with_any(base_name(path), {"libc.so", "libm.so", "libstdc++.so", "libc++.so", "libgcc_s.so",
                                            "libclang_rt.", "libmpi.so", "ld-linux"});
}

bool is_library_source(const std::string& path) {
  return starts_with_any(path, {"/usr/include/", "/usr/local/include/", "/usr/lib/"}) ||
         contains_any(path, {"/include/c++/", "/lib/clang/", "/include/ferry/"});
}

/// The mangled name from its outermost scope on; empty for a name of C's.
std::string_view from_outermost_scope(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return {};
  constexpr std::string_view nesting_and_qualifiers = "_ZNKVRO";
  return symbol.substr(std::min(symbol.find_first_not_of(nesting_and_qualifiers), symbol.size()));
}

/// Of the allocation functions that ferry-managed defines, only these two touch a block's bytes.
bool is_ferrys_symbol(std::string_view symbol) {
  return from_outermost_scope(symbol).starts_with("5ferry") || symbol == "realloc" || symbol == "reallocarray";
}

/// `std` has several abbreviations, which all start with an S.
bool is_reserved_symbol(std::string_view symbol) {
  const std::string_view scope = from_outermost_scope(symbol);
  return scope.empty() ? symbol.starts_with('_') : starts_with_any(scope, {"S", "9__gnu_cxx"});
}

/// The file counts for more than the name, as a user may specialise a template of `std`.
bool is_users(const source_frame& frame) {
  if (is_ferrys_symbol(frame.symbol) || is_library_source(frame.file)) return false;
  return frame.line != 0 || !is_reserved_symbol(frame.symbol);
}

std::string describe(const code_address& instruction) {
  return base_name(instruction.file) + "+0x" + llvm::utohexstr(instruction.address, /*LowerCase=*/true);
}

std::string describe(const source_frame& frame, const code_address& instruction) {
  if (frame.symbol.empty() && frame.line == 0) return describe(instruction);
  const std::string place =
      frame.line != 0 ? frame.file + ":" + std::to_string(frame.line) : base_name(instruction.file);
  return frame.symbol.empty() ? place : place + ", in " + llvm::demangle(frame.symbol);
}

/// The one of the LLVM that built Ferry, else any on the PATH.
std::string symbolizer() { return access(FERRY_SYMBOLIZER, X_OK) == 0 ? FERRY_SYMBOLIZER : "llvm-symbolizer"; }

/// llvm-symbolizer would take "app (2)" for a member of an archive. Other files keep their paths, as their debug
/// information may lie beside them.
std::string plain_path(const std::string& file, const temporary_folder& folder) {
  if (!file.ends_with(')')) return file;
  const std::filesystem::path link = folder.path / "module";
  std::filesystem::create_symlink(std::filesystem::absolute(file), link);
  return link;
}

/// Returns a line of JSON for each address. It is another process, so a damaged file cannot take the profile with it.
std::string ask_symbolizer(const std::string& file, const std::vector<std::uint64_t>& addresses) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) throw error("the file is gone");
  const temporary_folder folder;
  const redirection files{folder.path / "questions", folder.path / "answers"};
  std::ofstream questions(files.input);
  for (const std::uint64_t address : addresses) questions << address << "\n";
  questions.close();
  const std::string module = "--obj=" + plain_path(file, folder);
  const int status = run_program(
      {symbolizer(), "--output-style=JSON", "--inlines", "--no-demangle", "--no-debuginfod", module}, {}, &files);
  // An answer may itself say what went wrong.
  std::string answers = read_whole(files.output);
  if (answers.empty()) throw error("llvm-symbolizer gave no answer, and ended with status " + std::to_string(status));
  return answers;
}

std::vector<source_frame> read_frames(llvm::StringRef answer) {
  auto parsed = llvm::json::parse(answer);
  if (!parsed) throw error("llvm-symbolizer's answer is damaged: " + llvm::toString(parsed.takeError()));
  const node root{&*parsed};
  if (const std::string problem = root["Error"]["Message"].text(); !problem.empty()) throw error(problem);
  std::vector<source_frame> frames;
  for (const node frame : root["Symbol"].elements()) {
    const std::filesystem::path file = frame["FileName"].text();
    frames.push_back({frame["FunctionName"].text(), file.lexically_normal(), frame["Line"].natural()});
  }
  return frames;
}

void add_frames(const std::string& file, const std::vector<std::uint64_t>& addresses, frame_table& known) {
  const std::string answers = ask_symbolizer(file, addresses);
  llvm::StringRef rest = answers;
  for (const std::uint64_t address : addresses) {
    const auto [answer, later] = rest.split('\n');
    known[{file, address}] = read_frames(answer);
    rest = later;
  }
}

} // namespace

frame_table look_up_frames(const std::set<code_address>& instructions) {
  std::map<std::string, std::vector<std::uint64_t>> by_file;
  for (const code_address& one : instructions)
    if (may_be_users_module(one.file)) by_file[one.file].push_back(one.address);
  frame_table known;
  for (const auto& [file, addresses] : by_file) {
    try {
      add_frames(file, addresses, known);
    } catch (const std::runtime_error& problem) {
      std::cerr << "ferry: warning: cannot name the lines of '" << file << "': " << problem.what() << "\n";
    }
  }
  return known;
}

std::string name_users_frame(const call_stack& callers, const frame_table& known) {
  for (const code_address& instruction : callers) {
    if (!may_be_users_module(instruction.file)) continue;
    const auto found = known.find(instruction);
    if (found == known.end()) return describe(instruction);
    for (const source_frame& frame : found->second)
      if (is_users(frame)) return describe(frame, instruction);
  }
  // Such as a library's own thread, or a stack that is deeper than the trace records.
  if (!callers.empty() && !callers.front().file.empty()) return describe(callers.front());
  return callers.empty() ? "(exit, fork or dlopen)" : "(an unknown caller)";
}

} // namespace ferry::tools
