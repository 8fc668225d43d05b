// nvcc's command line.
#pragma once

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace ferry::cuda {

using words = std::vector<std::string>;

enum class goal : std::uint8_t { program, objects, preprocessed, device_link, archive, version, help };
enum class language : std::uint8_t { cuda, cpp, c, linked };

struct input {
  std::string path; ///< Or -lNAME.
  language is;
};

/// Each real prefix of a path, and what source lines have in its place.
using renamed_prefixes = std::vector<std::pair<std::string, std::string>>;

struct options {
  goal wanted = goal::program;
  std::vector<input> inputs;
  std::string output, standard = "c++17";
  unsigned architecture = 75;
  bool is_relocatable = false, runs = false, shows_commands = false, is_dry_run = false;
  /// Arguments for Clang: in every compile, only in those for the host or the device, and in the link.
  words everywhere, for_host, for_device, for_linker;
  words library_folders, run_arguments;
  renamed_prefixes prefix_map;
  unsigned stack_depth = 64;
  bool keeps_lockstep = false;
};

llvm::Expected<options> parse_options(words arguments);

} // namespace ferry::cuda
