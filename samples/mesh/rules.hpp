// Which triangles are bad, and where a new vertex goes. The serial version and the kernels share these rules.
//
// They are Ruppert's. A bad triangle gets a vertex at the centre of its circle. If that lies beyond an edge of the
// boundary, or encroaches on one, the edge is cut instead. The new vertex's *cavity*, the triangles whose circles hold
// it, is then replaced with a fan of triangles around it.
#pragma once

#include "mesh.hpp"

#include <algorithm>
#include <limits>
#include <numbers>

namespace meshes {

/// What is asked of a refinement.
struct goal {
  double angle = 30; ///< The smallest, in degrees.
  double area = std::numeric_limits<double>::infinity();
  id limit = 20'000'000; ///< With more triangles than this, it gives up.
};

/// A goal, in the terms that a triangle is tested in.
struct quality {
  explicit quality(const goal& g) : twice_area(2 * g.area) {
    // A little less, so that rounding does not condemn an angle that is just right.
    const double sine = std::sin(g.angle * std::numbers::pi / 180) * (1 - 1e-12);
    squared_sine = sine * sine;
  }
  double squared_sine, twice_area;
};

/// Whether the edge between two vertices spans a corner of the boundary that is sharper than 60 degrees, at one
/// distance from it. To mend the skinny triangle on such an edge would make a smaller one, for ever.
inline bool spans_sharp_corner(const mesh_view& m, id u, id v) {
  if (u < m.given_vertices || v < m.given_vertices) return false;
  const side first = m.sides[u], second = m.sides[v];
  if (first.from == none || second.from == none) return false;
  if (first.to != second.from && second.to != first.from) return false;
  const point corner = m.points[first.to == second.from ? first.to : first.from];
  const double to_u = squared_distance(corner, m.points[u]), to_v = squared_distance(corner, m.points[v]);
  return std::abs(to_u - to_v) < to_u / 512 && squared_distance(m.points[u], m.points[v]) < to_u;
}

inline bool is_bad(const mesh_view& m, const quality& wanted, id t) {
  const auto [u, v, w] = m.triangles[t].corners;
  const point a = m.points[u], b = m.points[v], c = m.points[w];
  const double twice_area = cross(b - a, c - a);
  if (twice_area > wanted.twice_area) return true;
  const double ab = squared_distance(a, b), bc = squared_distance(b, c), ca = squared_distance(c, a);
  // The smallest angle lies between the two longest edges.
  const double longest_two = std::max(ab * bc, std::max(bc * ca, ca * ab));
  if (twice_area * twice_area >= wanted.squared_sine * longest_two) return false;
  const bool without_w = ab <= bc && ab <= ca, without_u = !without_w && bc <= ca;
  return !spans_sharp_corner(m, without_u ? w : u, without_w || without_u ? v : w);
}

/// A vertex to be.
struct target {
  point at;
  edge home; ///< An edge of the triangle that holds it; `none` if doubles are too coarse to place it.
  bool cuts; ///< Whether `home` is on the boundary, and is cut in two.
};

inline point flush_to_zero(point p) {
  return {std::abs(p.x) < least_exact ? 0 : p.x, std::abs(p.y) < least_exact ? 0 : p.y};
}

/// Whether `p` is in the circle that has `e` as its diameter.
inline bool encroaches(const mesh_view& m, point p, edge e) { return dot(m.start(e) - p, m.end(e) - p) <= 0; }

/// The power of two that is between a third and two thirds of `length`.
inline double shell_within(double length) {
  constexpr std::uint64_t exponent_bits = std::uint64_t{0x7FF} << 52;
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(length * 2 / 3) & exponent_bits);
}

/// Cuts an edge of the boundary near its middle. Next to a given vertex, it does so at a power of two from that, so
/// that the two sides of a corner are cut alike, and do not encroach on each other in turn.
inline target cut_of(const mesh_view& m, edge e) {
  const bool start_is_given = m.origin(e) < m.given_vertices, end_is_given = m.origin(next(e)) < m.given_vertices;
  const point a = m.start(e), b = m.end(e), apex = m.start(previous(e));
  const point from = start_is_given ? a : b, along = (start_is_given ? b : a) - from;
  const double length = std::sqrt(dot(along, along));
  const double share = start_is_given == end_is_given ? 0.5 : shell_within(length) / length;
  const point at = flush_to_zero({from.x + share * along.x, from.y + share * along.y});
  // Rounding takes it off the edge, which does no harm while these hold.
  const bool fits = estimate_in_circle(a, b, apex, at).is_surely_positive() &&
                    estimate_orientation(b, apex, at).is_surely_positive() &&
                    estimate_orientation(apex, a, at).is_surely_positive();
  return {at, fits ? e : none, true};
}

/// Walks from triangle `t` to the one that holds `p`, and gives an edge of that; or gives the edge of the boundary that
/// is in the way, as one to cut. In a Delaunay mesh, no such walk goes round in a circle.
inline target walk_to(const mesh_view& m, id t, point p) {
  edge e = edge_of(t, 0);
  for (unsigned edges_left = 3; edges_left > 0; e = next(e)) {
    if (orientation(m.start(e), m.end(e), p) >= 0) {
      --edges_left;
      continue;
    }
    if (m.twin(e) == none) return {p, e, true};
    e = m.twin(e);
    edges_left = 2;
  }
  return {p, e, false};
}

/// The edge that starts at a triangle's widest corner. Differences from that corner lose the fewest digits.
inline edge from_widest_corner(const mesh_view& m, id t) {
  const point a = m.start(edge_of(t, 0)), b = m.start(edge_of(t, 1)), c = m.start(edge_of(t, 2));
  const double ab = squared_distance(a, b), bc = squared_distance(b, c), ca = squared_distance(c, a);
  if (ab >= bc && ab >= ca) return edge_of(t, 2);
  return edge_of(t, bc >= ca ? 0 : 1);
}

/// The centre of a bad triangle's circle. If the result `cuts`, its `home` is for `cut_of`.
inline target centre_of(const mesh_view& m, id t) {
  const edge first = from_widest_corner(m, t);
  const point a = m.start(first), b = m.end(first), c = m.start(previous(first));
  const point u = b - a, v = c - a;
  const double scale = 0.5 / cross(u, v);
  const point centre = flush_to_zero(
      {a.x + (v.y * dot(u, u) - u.y * dot(v, v)) * scale, a.y + (u.x * dot(v, v) - v.x * dot(u, u)) * scale});
  const bool is_in_range = std::abs(centre.x) <= largest_exact && std::abs(centre.y) <= largest_exact;
  // Rounding must leave it in the circle. This is the determinant for (a, b, c, centre), in differences from `a`.
  if (!is_in_range || !estimate_in_circle(c, b, centre, a).is_surely_positive()) return {centre, none, false};
  // Each circle on the way holds the centre too, so the centre is no vertex yet, and its cavity includes `t`.
  return walk_to(m, t, centre);
}

/// The side that the vertex of `aim` lies on, if any.
inline side side_of(const mesh_view& m, const target& aim) {
  if (!aim.cuts) return {};
  const id from = m.origin(aim.home), to = m.origin(next(aim.home));
  const id newer = std::max(from, to);
  return newer < m.given_vertices ? side{from, to} : m.sides[newer];
}

/// How many triangles to make room for, at first or after `now` were too few. A random mesh grows nearly fivefold.
inline id more_room(const goal& g, std::size_t now) {
  return static_cast<id>(std::max(now, std::min<std::size_t>(6 * now + 64, g.limit)));
}

[[noreturn]] inline void fail_at_limit(const goal& g) {
  throw std::runtime_error("the mesh needs more than " + std::to_string(g.limit) +
                           " triangles, for a narrow part or for the goal; raise --limit, or ask for less");
}

[[noreturn]] inline void fail_for_precision(point near) {
  throw std::runtime_error("the mesh near " + to_string(near) +
                           " is too fine for double precision; vertices there almost coincide, or almost lie on an "
                           "edge of the boundary");
}

} // namespace meshes
