// Reads the .node and .ele files of Shewchuk's Triangle.
#pragma once

#include "mesh.hpp"

#include <string_view>

namespace meshes {

/// A coordinate is 0 or of a magnitude between these, which leaves the predicates room for the centres of circles.
inline constexpr double least_coordinate = 1e-40, largest_coordinate = 1e30;

struct text_file {
  std::string name;
  std::string_view text;
};

/// Gives a connected mesh, which need not be Delaunay. Throws std::runtime_error with the file, the line and the cause.
mesh read_mesh(const text_file& nodes, const text_file& elements);

/// `path` is that of either file, or what the two have in common.
mesh read_mesh(const std::string& path);

} // namespace meshes
