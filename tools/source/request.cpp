// The command line of `ferry inspect --c`, `--fortran` and `--cuda`.
#include "source/request.hpp"

#include "source/writers.hpp"
#include "system.hpp"

#include <iostream>

namespace ferry::tools {

namespace {

std::optional<language> language_of(const std::string& option) {
  if (option == "--c") return language::c;
  if (option == "--fortran") return language::fortran;
  if (option == "--cuda") return language::cuda;
  return {};
}

std::uint64_t read_count(const std::string& option, llvm::StringRef text) {
  std::uint64_t count = 0;
  if (text.getAsInteger(10, count) || count == 0 || count > largest_side)
    throw error(formatted("{0} needs numbers from 1 to {1}, not '{2}'", option, largest_side, text));
  return count;
}

/// The sides are in the order of an extent, with x last.
group_sides read_group(llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> sides;
  text.split(sides, 'x');
  if (sides.size() > 3) throw error("--group has more than three sides: '" + text.str() + "'");
  group_sides shape{1, 1, 1};
  for (std::size_t axis = 0; axis < sides.size(); ++axis)
    shape[axis] = read_count("--group", sides[sides.size() - 1 - axis]);
  return shape;
}

void read_constant(llvm::StringRef text, source_request& request) {
  const auto [name, value] = text.split('=');
  if (name.empty() || value.empty()) throw error("--set needs NAME=VALUE, not '" + text.str() + "'");
  request.constants[name.str()] = value.str();
}

/// Returns whether there is such an option.
bool read_option(const std::string& option, const std::string& value, source_request& request) {
  if (option == "--kernel")
    request.kernel = value;
  else if (option == "--instance")
    request.instance = read_count(option, value);
  else if (option == "--trace")
    request.trace = value;
  else if (option == "--name")
    request.name = value;
  else if (option == "--group")
    request.group = read_group(value);
  else if (option == "--set")
    read_constant(value, request);
  else
    return false;
  return true;
}

std::optional<source_request> read_request(const command_line& words) {
  source_request request;
  std::size_t languages = 0, programs = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (const std::optional<language> target = language_of(words[i])) {
      request.target = *target;
      ++languages;
    } else if (words[i] == "--overlap") {
      request.allows_overlap = true;
    } else if (!words[i].starts_with("--")) {
      request.program = words[i];
      ++programs;
    } else if (i + 1 < words.size() && read_option(words[i], words[i + 1], request)) {
      ++i;
    } else {
      return {};
    }
  }
  if (languages != 1 || programs != 1) return {};
  return request;
}

std::string write_source(const detail::descriptor& kernel, const source_request& request) try {
  const entry_point entry = make_entry_point(kernel, request);
  if (request.is_cuda()) return write_cuda(entry);
  // The module is of no use if the C is refused.
  const std::string c = write_c(entry);
  return request.target == language::c ? c : write_fortran(entry);
} catch (const refusal& reason) {
  throw error(formatted("cannot write the kernel at {0} as {1}: {2}", kernel.location, request.is_cuda() ? "CUDA" : "C",
                        reason.what()));
}

} // namespace

bool asks_for_source(const command_line& words) {
  return llvm::any_of(words, [](const std::string& word) { return language_of(word).has_value(); });
}

std::optional<int> export_kernel(const command_line& words) {
  std::optional<source_request> request = read_request(words);
  if (!request) return {};
  const detail::descriptor kernel = select_kernel(read_whole(request->program), *request);
  if (!(std::cout << write_source(kernel, *request) << std::flush)) throw error("cannot write the output");
  return 0;
}

} // namespace ferry::tools
