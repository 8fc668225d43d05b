// What the tests of the mesh sample share, which is mostly meshes that are hard to refine.
#pragma once

#include "rules.hpp"

#include <random>

namespace meshes {

template <class Action> std::string problem_in(Action action) {
  try {
    action();
  } catch (const std::exception& problem) {
    return problem.what();
  }
  return "no problem";
}

inline mesh mesh_of(std::vector<point> points, const std::vector<std::array<id, 3>>& corners) {
  mesh m{std::move(points), {}};
  for (const auto& three : corners) m.triangles.push_back({three, {}});
  connect(m);
  make_delaunay(m);
  return m;
}

/// A polygon that can all be seen from its first vertex.
inline mesh polygon(const std::vector<point>& points) {
  std::vector<std::array<id, 3>> corners;
  for (id v = 2; v < points.size(); ++v) corners.push_back({0, v - 1, v});
  return mesh_of(points, corners);
}

inline point polar(double radius, double degrees) {
  return {radius * std::cos(degrees * std::numbers::pi / 180), radius * std::sin(degrees * std::numbers::pi / 180)};
}

inline mesh wedge(double degrees) { return polygon({{0, 0}, {1, 0}, polar(0.7, degrees)}); }

inline mesh disc(id vertices) {
  std::vector<point> points(vertices);
  for (id v = 0; v < vertices; ++v) points[v] = polar(1, 360.0 * v / vertices);
  return polygon(points);
}

/// A square with a thin hole near one side.
inline mesh frame() {
  return mesh_of({{0, 0}, {9, 0}, {9, 9}, {0, 9}, {2, 1}, {7, 1}, {7, 1.5}, {2, 1.5}},
                 {{0, 1, 5}, {0, 5, 4}, {1, 2, 6}, {1, 6, 5}, {2, 3, 7}, {2, 7, 6}, {3, 0, 4}, {3, 4, 7}});
}

/// A square that is cut from one side to its middle. The two ends of the cut at that side coincide.
inline mesh slit() { return polygon({{0, 0}, {1, 0}, {1, 1}, {-1, 1}, {-1, -0.1}, {1, -0.1}, {1, 0}}); }

/// Spikes and notches of all angles.
inline mesh star(id vertices, unsigned seed) {
  std::minstd_rand random(seed);
  const auto share = [&] { return static_cast<double>(random() % 1000) / 1000; };
  std::vector<point> points{{0, 0}};
  std::vector<std::array<id, 3>> corners;
  for (id v = 0; v < vertices; ++v) {
    const double radius = 0.05 + share();
    points.push_back(polar(radius, 360 * (v + share()) / vertices));
    corners.push_back({0, 1 + v, 1 + (v + 1) % vertices});
  }
  return mesh_of(points, corners);
}

/// Two vertices, `gap` apart, in the middle of a square that reaches as far as `r` from the origin.
inline mesh close_pair(double r, double gap) {
  return mesh_of({{-r, -r}, {r, -r}, {r, r}, {-r, r}, {0, 0}, {gap, 0}},
                 {{0, 1, 5}, {0, 5, 4}, {1, 2, 5}, {2, 3, 4}, {2, 4, 5}, {3, 0, 4}});
}

inline mesh moved(mesh m, double scale, point to) {
  for (point& p : m.points) p = {to.x + scale * p.x, to.y + scale * p.y};
  make_delaunay(m);
  return m;
}

} // namespace meshes
