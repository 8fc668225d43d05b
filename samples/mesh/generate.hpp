// Delaunay meshes to refine. Both throw std::invalid_argument for one that is too large.
#pragma once

#include "mesh.hpp"

namespace meshes {

/// About so many triangles in the unit square, between random vertices inside and evenly spaced ones on its sides.
/// Vertices and triangles that are near each other are so in memory too.
mesh make_random(std::uint64_t triangles, std::uint64_t seed);

/// The unit square as equal cells of two triangles. Each cell's corners are on a circle.
mesh make_grid(std::uint64_t rows, std::uint64_t columns);

} // namespace meshes
