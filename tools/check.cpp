// Oclgrind's log is a list of reports, each an unindented line and then indented ones. Those quote the OpenCL C, whose
// comments name the C++ lines; see compiler/emit/NoteSources.cpp.
#include "system.hpp"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <map>
#include <utility>

namespace ferry::tools {

namespace {

struct reported_access {
  std::string item, source = "(unknown line)";
  bool follows_acquire = false, precedes_release = false;
};

struct report {
  std::string title;
  std::vector<reported_access> accesses;

  void read(std::string_view line) {
    const auto take_suffix = [&](std::string_view suffix) {
      const bool is_there = line.ends_with(suffix);
      if (is_there) line.remove_suffix(suffix.size());
      return is_there;
    };
    if (const std::size_t at = line.find("ntity:"); at != line.npos) {
      // Global(1,0,0) Local(1,0,0) Group(0,0,0), or the group alone.
      const std::size_t open = line.find('(', at);
      const std::string_view id = open == line.npos ? "" : line.substr(open, line.find(')', open) + 1 - open);
      accesses.push_back({(line.find("Global") == line.npos ? "group " : "item ") + std::string(id)});
    } else if (const std::size_t comment = line.find("; // "); comment != line.npos && !accesses.empty()) {
      accesses.back().precedes_release = take_suffix(" [released]");
      accesses.back().follows_acquire = take_suffix(" [acquired]");
      accesses.back().source = line.substr(comment + 5);
    }
  }

  /// Oclgrind knows no order but that of barriers.
  bool may_be_ordered() const {
    if (title.find("data race") == title.npos || accesses.size() != 2) return false;
    return (accesses[0].precedes_release && accesses[1].follows_acquire) ||
           (accesses[1].precedes_release && accesses[0].follows_acquire);
  }

  /// The title without its address.
  std::string summary() const {
    std::string text = title.substr(0, title.find(" address 0x"));
    text[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(text[0])));
    for (const std::string_view start : {"invalid read", "invalid write"})
      if (text.starts_with(start) && text.find(" of size") != text.npos)
        return "out-of-bounds" + text.substr(text.find(' '));
    return text;
  }
};

struct findings {
  void add(const report& one) {
    if (one.title.empty()) return;
    if (one.may_be_ordered()) {
      ++ordered;
      return;
    }
    std::vector<std::string> key{one.summary()};
    for (const reported_access& part : one.accesses) key.push_back(part.source);
    std::sort(key.begin() + 1, key.end());
    const auto [it, is_new] = positions.try_emplace(key, all.size());
    if (is_new) all.emplace_back(one, 0);
    ++all[it->second].second;
  }

  std::vector<std::pair<report, std::size_t>> all;
  std::map<std::vector<std::string>, std::size_t> positions;
  std::size_t ordered = 0;
};

} // namespace

int check(const command_line& program) {
  const temporary_folder folder;
  const std::string log = folder.path / "log", trace = folder.path / "trace";
  command_line whole{"oclgrind",          "--data-races", "--max-errors", "1000000",
                     "--global-mem-size", "4000000000",   "--log",        log};
  whole.insert(whole.end(), program.begin(), program.end());
  int status = 0;
  try {
    status = run_program(whole, {{"FERRY_DEVICE", "oclgrind"},
                                 {"FERRY_IMAGE", "opencl-c"},
                                 {"FERRY_EXACT_MEMORY", "on"},
                                 {"FERRY_TRACE", trace},
                                 {"FERRY_TRACE_CONTENTS", "off"}});
  } catch (const error& problem) {
    throw error(problem.what() + std::string("; install Oclgrind (Debian's package oclgrind)"));
  }
  if (!std::filesystem::exists(trace)) throw_left_no_trace(program, status);

  findings found;
  report current;
  std::ifstream lines(log);
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with('\t'))
      current.read(line);
    else
      found.add(std::exchange(current, {line, {}}));
  found.add(current);

  for (const auto& [one, count] : found.all) {
    const reported_access first = one.accesses.empty() ? reported_access{"an unknown item"} : one.accesses[0];
    std::cout << first.source << ": error: " << one.summary() << ", by " << first.item
              << (count > 1 ? "; " + std::to_string(count) + " times in all" : "") << "\n";
    if (one.accesses.size() > 1)
      std::cout << one.accesses[1].source << ": note: the other access, by " << one.accesses[1].item << "\n";
  }
  if (found.ordered != 0)
    std::cout << "Not judged: " << found.ordered << " pairs of accesses that atomics or locks may order.\n";
  std::cout << (found.all.empty() ? "No" : std::to_string(found.all.size()))
            << (found.all.size() == 1 ? " problem" : " problems") << " found.\n";
  return found.all.empty() ? status : 1;
}

} // namespace ferry::tools
