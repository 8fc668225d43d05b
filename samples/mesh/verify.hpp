// Checks a refined mesh on the host. It shares only the predicates with the refinement.
#pragma once

#include "rules.hpp"

namespace meshes {

struct findings {
  double smallest_angle = 180; ///< In degrees.
  /// The triangles below the goal's angle, each of which has its shortest edge across a corner of the boundary that is
  /// sharper than 60 degrees.
  std::vector<id> skinny;
  id sharp_corner = none; ///< That of the skinniest.
};

/// Throws unless `refined` has the vertices and the boundary of `given`, covers the same ground, is Delaunay, and meets
/// the goal.
findings verify(const mesh& given, const mesh& refined, const goal& g);

} // namespace meshes
