// The command line.
#pragma once

#include "algorithms.hpp"
#include "read.hpp"

#include <optional>
#include <string>

namespace graphs {

extern const char* const usage;

struct arguments {
  /// Throws std::invalid_argument. `words` leaves out the program's name.
  explicit arguments(std::span<const char* const> words);

  /// Reads or generates the graph. Notes on how a file was read go to the standard error stream.
  graph load() const;

  std::string command, file, grid, power_law;
  read_options reading;
  std::optional<std::uint64_t> source;
  std::uint64_t sources = 16, seed = 1;
  launch_style style;
  bool compare = false, help = false;
};

} // namespace graphs
