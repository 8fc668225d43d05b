// The command line.
#pragma once

#include "device.hpp"

namespace meshes {

extern const char* const usage;

struct arguments {
  /// Throws std::invalid_argument.
  explicit arguments(std::span<const char* const> words);

  /// Reads or makes the mesh.
  mesh load() const;

  std::string file, random, grid, svg, output;
  std::uint64_t seed = 1;
  goal wanted;
  launch_style style;
  bool compare = false, help = false;
};

} // namespace meshes
