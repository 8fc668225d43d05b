// Files and child processes.
#pragma once

#include "commands.hpp"

#include <filesystem>

namespace ferry::tools {

std::string read_whole(const std::string& path);

/// Files for a program's standard input and output.
struct redirection {
  std::string input, output;
};

/// Runs a program with more settings in its environment, and returns its status as a shell would.
int run_program(const command_line& program, const std::vector<std::pair<std::string, std::string>>& settings,
                const redirection* files = nullptr);

[[noreturn]] inline void throw_left_no_trace(const command_line& program, int status) {
  throw error("'" + program[0] + "' used no device of Ferry's; it ended with status " + std::to_string(status));
}

/// A private folder, removed with all that is in it.
class temporary_folder {
public:
  temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder();

  std::filesystem::path path;
};

} // namespace ferry::tools
