// Files and child processes.
#pragma once

#include "commands.hpp"

#include <chrono>
#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>

namespace ferry::tools {

std::string read_whole(const std::string& path);

/// Files for a program's standard input and output.
struct redirection {
  std::string input, output;
};

/// Runs a program with more settings in its environment, and returns its status as a shell would.
int run_program(const command_line& program, const std::vector<std::pair<std::string, std::string>>& settings,
                const redirection* files = nullptr);

/// How a process has ended: by a signal, or else with a status.
struct ending {
  int signal = 0, status = 0;
  /// What the work of `run_apart` has returned. The status cannot say, as a driver or a solver may call `exit`.
  std::optional<int> result{};

  bool is_late() const { return signal == SIGALRM; }
  /// The signal or the status, in words.
  std::string cause() const;
};

/// Runs `work` in a copy of this process, so that it may crash or hang. The copy is ended after `limit`, unless it has
/// called `lift_time_limit`.
ending run_apart(std::chrono::microseconds limit, const std::function<int()>& work);
void lift_time_limit();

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
