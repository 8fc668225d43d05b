// From the addresses in a trace to the user's lines.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace ferry::tools {

/// An instruction, as a module's file and an address in that. Code outside all modules has no file.
struct code_address {
  std::string file;
  std::uint64_t address = 0;

  friend std::strong_ordering operator<=>(const code_address&, const code_address&) = default;
};

/// From the innermost call.
using call_stack = std::vector<code_address>;

/// What is not known is empty, or 0.
struct source_frame {
  std::string symbol, file;
  std::uint64_t line = 0;
};

/// An instruction has a frame for each function that was inlined there, from the innermost.
using frame_table = std::map<code_address, std::vector<source_frame>>;

/// Asks llvm-symbolizer about those that are not in a system library. It warns about each file that it cannot look at.
frame_table look_up_frames(const std::set<code_address>& instructions);

/// The innermost frame that is neither the system's nor Ferry's: as a line, else a function, else a module and offset.
std::string name_users_frame(const call_stack& callers, const frame_table& known);

} // namespace ferry::tools
