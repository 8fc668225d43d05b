#include "verify.hpp"

#include <map>

namespace meshes {
namespace {

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(std::string("the result is wrong: ") + what);
}

id corner_at(const mesh& m, edge e) { return m.triangles[triangle_of(e)].corners[e % 4]; }
edge twin_of(const mesh& m, edge e) { return m.triangles[triangle_of(e)].twins[e % 4]; }

void check_vertices(const mesh& given, const mesh& refined) {
  require(refined.points.size() >= given.points.size() &&
              std::equal(given.points.begin(), given.points.end(), refined.points.begin()),
          "a given vertex has moved");
  for (const point p : refined.points)
    for (const double size : {std::abs(p.x), std::abs(p.y)})
      require(size == 0 || (size >= least_exact && size <= largest_exact), "a vertex is out of range");
  std::vector<bool> is_missing(given.points.size());
  is_missing.resize(refined.points.size(), true);
  for (const triangle& t : given.triangles)
    for (const id v : t.corners) is_missing[v] = true;
  for (const triangle& t : refined.triangles)
    for (const id v : t.corners) {
      require(v < refined.points.size(), "a corner is no vertex");
      is_missing[v] = false;
    }
  require(std::find(is_missing.begin(), is_missing.end(), true) == is_missing.end(), "a vertex is in no triangle");
}

/// If every edge is Delaunay between its two triangles, no circle holds any vertex that its triangle can see.
void check_triangles(const mesh& m) {
  for (id t = 0; t < m.triangles.size(); ++t) {
    const auto [u, v, w] = m.triangles[t].corners;
    const point a = m.points[u], b = m.points[v], c = m.points[w];
    require(orientation(a, b, c) > 0, "a triangle is flat or turned over");
    for (const edge e : {edge_of(t, 0), edge_of(t, 1), edge_of(t, 2)}) {
      const edge other = twin_of(m, e);
      if (other == none) continue;
      require(triangle_of(other) < m.triangles.size() && other % 4 < 3 && twin_of(m, other) == e &&
                  corner_at(m, other) == corner_at(m, next(e)),
              "two neighbours disagree");
      require(other < e || !in_circle(a, b, c, m.points[corner_at(m, previous(other))]), "an edge is not Delaunay");
    }
  }
}

std::vector<side> boundary_of(const mesh& m) {
  std::vector<side> edges;
  for (const triangle& t : m.triangles)
    for (unsigned k = 0; k < 3; ++k)
      if (t.twins[k] == none) edges.push_back({t.corners[k], t.corners[(k + 1) % 3]});
  std::sort(edges.begin(), edges.end());
  return edges;
}

/// But for rounding, which each halving of a piece may add to.
bool lies_between(point p, point a, point b) {
  const double rounding = 0x1p-45 * std::max({std::abs(a.x), std::abs(a.y), std::abs(b.x), std::abs(b.y)});
  return dot(a - p, b - p) < 0 && std::abs(cross(b - a, p - a)) <= rounding * std::sqrt(squared_distance(a, b));
}

/// Triangles that all turn one way and fit together cover just what their boundary encloses.
/// Returns the side that each new vertex of the boundary is on.
std::map<id, side> check_boundary(const mesh& given, const mesh& refined) {
  const std::vector<side> pieces = boundary_of(refined);
  std::map<id, id> following;
  for (const side piece : pieces)
    if (piece.from >= given.points.size())
      require(following.emplace(piece.from, piece.to).second, "the boundary forks");

  std::vector<side> sides;
  std::map<id, side> side_with;
  for (side whole : pieces) {
    if (whole.from >= given.points.size()) continue;
    std::vector<id> cuts;
    while (whole.to >= given.points.size()) {
      cuts.push_back(whole.to);
      const auto step = following.extract(whole.to);
      require(!step.empty(), "the boundary breaks off");
      whole.to = step.mapped();
    }
    for (const id v : cuts) {
      require(lies_between(refined.points[v], given.points[whole.from], given.points[whole.to]),
              "a vertex is off its side of the boundary");
      side_with[v] = whole;
    }
    sides.push_back(whole);
  }
  std::sort(sides.begin(), sides.end());
  require(following.empty() && sides == boundary_of(given), "the boundary has changed");
  return side_with;
}

double degrees_at(point corner, point a, point b) {
  return std::atan2(std::abs(cross(a - corner, b - corner)), dot(a - corner, b - corner)) * 180 / std::numbers::pi;
}

/// The corner of the boundary, sharper than 60 degrees, that has `u` and `v` on its two sides; or `none`.
id corner_between(const mesh& m, const std::map<id, side>& side_with, id u, id v) {
  if (!side_with.contains(u) || !side_with.contains(v)) return none;
  const side first = side_with.at(u), second = side_with.at(v);
  // The two may be at slightly different distances from it.
  constexpr double sharp = 60.1;
  for (const id corner : {first.to == second.from ? first.to : none, second.to == first.from ? second.to : none})
    if (corner != none && degrees_at(m.points[corner], m.points[u], m.points[v]) < sharp) return corner;
  return none;
}

findings check_goal(const mesh& m, const std::map<id, side>& side_with, const goal& g) {
  constexpr double slack = 1e-9;
  findings found;
  for (id t = 0; t < m.triangles.size(); ++t) {
    std::array<id, 3> corners = m.triangles[t].corners;
    const auto length = [&](unsigned k) {
      return squared_distance(m.points[corners[k]], m.points[corners[(k + 1) % 3]]);
    };
    const std::array lengths{length(0), length(1), length(2)};
    const auto shortest = std::min_element(lengths.begin(), lengths.end()) - lengths.begin();
    std::rotate(corners.begin(), corners.begin() + shortest, corners.end());
    const point a = m.points[corners[0]], b = m.points[corners[1]], tip = m.points[corners[2]];
    require(cross(b - a, tip - a) / 2 <= g.area * (1 + slack), "a triangle is too large");
    const double angle = degrees_at(tip, a, b);
    if (angle < g.angle - slack) {
      id corner = none;
      // Two edges may be equally short.
      for (unsigned k = 0; k < 3 && corner == none; ++k)
        if (length(k) <= length(0) * (1 + slack))
          corner = corner_between(m, side_with, corners[k], corners[(k + 1) % 3]);
      require(corner != none, "an angle is too small");
      found.skinny.push_back(t);
      if (angle < found.smallest_angle) found.sharp_corner = corner;
    }
    found.smallest_angle = std::min(found.smallest_angle, angle);
  }
  return found;
}

} // namespace

findings verify(const mesh& given, const mesh& refined, const goal& g) {
  check_vertices(given, refined);
  check_triangles(refined);
  return check_goal(refined, check_boundary(given, refined), g);
}

} // namespace meshes
