// A mesh of triangles, as the host and kernels both hold it.
#pragma once

#include "predicates.hpp"

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace meshes {

/// The number of a vertex or a triangle.
using id = std::uint32_t;
/// Edge `k` of a triangle leads from its corner `k` to the next, and has the triangle on its left.
using edge = std::uint32_t;

inline constexpr std::uint32_t none = ~0U;
inline constexpr id most_triangles = 200'000'000, most_vertices = 200'000'000;

inline edge edge_of(id triangle, unsigned k) { return 4 * triangle + k; }
inline id triangle_of(edge e) { return e / 4; }
inline edge next(edge e) { return e % 4 == 2 ? e - 2 : e + 1; }
inline edge previous(edge e) { return e % 4 == 0 ? e + 2 : e - 1; }

/// It fills one sector of a GPU's cache.
struct alignas(32) triangle {
  std::array<id, 3> corners; ///< Anticlockwise.
  std::array<edge, 3> twins; ///< Each edge as the neighbour has it, or `none` on the boundary.
  std::uint64_t claim = 0;   ///< The highest priority of those that want to replace it; see rounds.hpp.
};

/// An edge on the boundary of the mesh as it was given. Refinement may cut it into pieces.
struct side {
  id from = none, to = none;

  friend auto operator<=>(side, side) = default;
};

struct mesh_view {
  std::span<point> points;
  std::span<side> sides; ///< For each vertex, the side that it has cut, if any.
  std::span<triangle> triangles;
  id given_vertices; ///< These come first.

  edge& twin(edge e) const { return triangles[triangle_of(e)].twins[e % 4]; }
  id origin(edge e) const { return triangles[triangle_of(e)].corners[e % 4]; }
  point start(edge e) const { return points[origin(e)]; }
  point end(edge e) const { return start(next(e)); }

  /// Makes two edges each other's twins. The second may be `none`.
  void join(edge e, edge other) const {
    twin(e) = other;
    if (other != none) twin(other) = e;
  }

  bool circle_holds(id t, point p) const {
    const std::array<id, 3>& corners = triangles[t].corners;
    return in_circle(points[corners[0]], points[corners[1]], points[corners[2]], p);
  }
};

struct mesh {
  std::vector<point> points;
  std::vector<triangle> triangles;
  id first_number = 0; ///< What files and messages call the first vertex.
};

/// Says why a list of triangles is no mesh.
struct bad_triangle : std::runtime_error {
  bad_triangle(id culprit, const std::string& cause) : std::runtime_error(cause), culprit(culprit) {}
  id culprit;
};

/// Turns all triangles anticlockwise, and finds their twins from their corners. Throws `bad_triangle`.
void connect(mesh& m);

/// Flips edges until no triangle's circle holds the far corner of a neighbour. Returns the number of flips.
std::size_t make_delaunay(mesh& m);

/// As "(1.5, 2)".
std::string to_string(point p);

} // namespace meshes
