// The command line.
#include "commands.hpp"
#include "system.hpp"

#include <algorithm>
#include <charconv>
#include <iostream>
#include <optional>

namespace {

using namespace ferry::tools;

constexpr const char* usage = R"(usage: ferry devices [--test]
       ferry inspect [--opencl-c | --spirv] PROGRAM
       ferry inspect --c | --fortran | --cuda [--kernel FILE:LINE] [--instance N] [--trace TRACE] [--name NAME]
                     [--set NAME=VALUE]... [--group SIZE] [--overlap] PROGRAM
       ferry warm PROGRAM
       ferry profile -- PROGRAM [ARGUMENTS...]
       ferry profile TRACE
       ferry compare [--tolerance T] DEVICE DEVICE -- PROGRAM [ARGUMENTS...]
       ferry compare [--tolerance T] TRACE TRACE
       ferry check -- PROGRAM [ARGUMENTS...]
       ferry prove [--trace TRACE] [--kernel FILE:LINE] [--time-limit SECONDS] [--times] PROGRAM

devices   lists the devices, their features, and the image that each would get; with --test, it checks the default
          device, which FERRY_DEVICE chooses, and prints a report for a bug tracker
inspect   lists the kernels in a program, library or object file with their captures, or prints their code;
          with --c, --fortran or --cuda, it writes one kernel as a file for another toolchain
warm      builds the kernels in a program or library for the default device, so that its first run finds them cached
profile   prints time by kernel, where the standard's algorithms ran, bytes moved by capture, the host's lines that
          brought managed memory home, peak device memory and buffers never freed
compare   names the first launch whose results differ by more than T (default 1e-5) times the larger of 1 and their
          size; a DEVICE is a value of FERRY_DEVICE, and a TRACE is made with FERRY_TRACE_CONTENTS=on
check     runs under Oclgrind, and reports races and accesses out of bounds
prove     shows that a program's kernels have no race in any run, or in any with the sizes of a trace; it exits with 1
          for a race, and with 3 if a kernel is undecided (default limit: 30 s for each)
)";

int require_kernels(const std::string& path, std::size_t found) {
  if (found == 0) throw ferry::error("'" + path + "' holds no kernels that this version of Ferry can read");
  return 0;
}

double take_tolerance(command_line& words) {
  double tolerance = 1e-5;
  const auto option = std::ranges::find(words, "--tolerance");
  if (option == words.end()) return tolerance;
  const std::string text = option + 1 == words.end() ? "" : option[1];
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), tolerance);
  if (problem != std::errc{} || end != text.data() + text.size() || !(tolerance >= 0))
    throw ferry::error("--tolerance needs a number of 0 or more, not '" + text + "'");
  words.erase(option, option + 2);
  return tolerance;
}

int prove(command_line words) {
  words.insert(words.begin(), std::filesystem::canonical("/proc/self/exe").parent_path() / "../lib/ferry/ferry-prove");
  return run_program(words, {});
}

/// Empty if the words make no command.
std::optional<int> run(const std::string& command, command_line words, const std::optional<command_line>& program) {
  if (command == "prove" && !program) return prove(words);
  const double tolerance = command == "compare" ? take_tolerance(words) : 0;
  if (command == "devices" && words == command_line{"--test"} && !program) return test_device();
  if (command == "inspect" && asks_for_source(words) && !program) return export_kernel(words);
  std::string image;
  if (command == "inspect" && !words.empty() && (words[0] == "--opencl-c" || words[0] == "--spirv")) {
    image = words[0];
    words.erase(words.begin());
  }
  if (std::ranges::any_of(words, [](const std::string& word) { return word.starts_with("--"); })) return {};
  if (!program) {
    if (command == "devices" && words.empty()) return list_devices();
    if (command == "inspect" && words.size() == 1)
      return require_kernels(words[0], show_kernels(read_whole(words[0]), image, std::cout));
    if (command == "warm" && words.size() == 1) return require_kernels(words[0], warm(read_whole(words[0])));
    if (command == "profile" && words.size() == 1) return profile_trace(words[0]);
    if (command == "compare" && words.size() == 2) return compare_traces(words[0], words[1], tolerance);
  } else if (!program->empty()) {
    if (command == "profile" && words.empty()) return profile(*program);
    if (command == "compare" && words.size() == 2) return compare(words[0], words[1], *program, tolerance);
    if (command == "check" && words.empty()) return check(*program);
  }
  return {};
}

} // namespace

int main(int argc, char** argv) try {
  const command_line all(argv + std::min(argc, 2), argv + argc);
  const std::string command = argc > 1 ? argv[1] : "";
  const auto dashes = std::ranges::find(all, "--");
  const auto program = dashes == all.end() ? std::nullopt : std::optional(command_line(dashes + 1, all.end()));
  const bool asked = command == "--help" || command == "-h" || command == "help" || all == command_line{"--help"};
  if (const std::optional<int> status = asked ? std::nullopt : run(command, {all.begin(), dashes}, program))
    return *status;
  (asked ? std::cout : std::cerr) << usage;
  return asked ? 0 : 2;
} catch (const std::exception& problem) {
  std::cerr << "ferry: " << problem.what() << "\n";
  return 2;
}
