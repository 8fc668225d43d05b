// Both functions throw std::runtime_error if a file cannot be written.
#pragma once

#include "mesh.hpp"

namespace meshes {

/// Writes `base`.node and `base`.ele, with all digits.
void write_mesh(const mesh& m, const std::string& base);

/// Draws the edges, with the boundary in bold, and fills the `marked` triangles.
void draw_mesh(const mesh& m, std::span<const id> marked, const std::string& path);

} // namespace meshes
