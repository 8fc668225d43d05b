// Refinement on one thread of the host, which the device is measured against.
#pragma once

#include "rules.hpp"

namespace meshes {

/// Replaces one cavity at a time with a fan.
class fan_maker {
public:
  /// Finds the cavity of `aim`. Returns `none`, or an edge of the boundary that its vertex would encroach on.
  edge find_cavity(const mesh_view& m, const target& aim);

  /// Joins vertex `v` to the rim of that cavity, and returns the fan's triangles. It reuses those of the cavity, and
  /// takes one or two more by raising `triangle_count`.
  std::span<const id> fill_cavity(const mesh_view& m, const target& aim, id v, id& triangle_count);

private:
  struct rim_edge {
    id from, to;
    edge outside;
  };

  std::vector<edge> unexplored_;
  std::vector<rim_edge> rim_; ///< Anticlockwise.
  std::vector<id> cavity_;
};

/// Refines a Delaunay mesh. Returns the seconds that it took, without those for its first memory.
double refine_serially(mesh& m, const goal& g);

} // namespace meshes
