#include "mesh.hpp"

#include <algorithm>
#include <cstdio>

namespace meshes {
namespace {

/// An edge under a key that it shares with its twin.
struct keyed_edge {
  std::uint64_t ends;
  edge e;

  friend bool operator<(keyed_edge a, keyed_edge b) { return a.ends != b.ends ? a.ends < b.ends : a.e < b.e; }
};

void turn_anticlockwise(mesh& m, id t) {
  auto& [a, b, c] = m.triangles[t].corners;
  if (a == b || b == c || c == a) throw bad_triangle(t, "this triangle has the same vertex twice");
  const int turn = orientation(m.points[a], m.points[b], m.points[c]);
  if (turn == 0) throw bad_triangle(t, "this triangle has no area, as its corners are on one line");
  if (turn < 0) std::swap(b, c);
}

/// Replaces `e` and its twin with the other diagonal of their two triangles.
void flip(const mesh_view& m, edge e) {
  const edge other = m.twin(e);
  const edge beyond_mine = m.twin(next(e)), beyond_other = m.twin(next(other));
  const id my_apex = m.origin(previous(e)), other_apex = m.origin(previous(other));
  m.triangles[triangle_of(e)].corners[next(e) % 4] = other_apex;
  m.triangles[triangle_of(other)].corners[next(other) % 4] = my_apex;
  m.join(e, beyond_other);
  m.join(other, beyond_mine);
  m.join(next(e), next(other));
}

} // namespace

void connect(mesh& m) {
  const mesh_view view{m.points, {}, m.triangles, 0};
  std::vector<keyed_edge> edges;
  edges.reserve(3 * m.triangles.size());
  for (id t = 0; t < m.triangles.size(); ++t) {
    turn_anticlockwise(m, t);
    m.triangles[t].twins = {none, none, none};
    for (unsigned k = 0; k < 3; ++k) {
      const edge e = edge_of(t, k);
      const id from = view.origin(e), to = view.origin(next(e));
      edges.push_back({std::uint64_t{std::min(from, to)} << 32 | std::max(from, to), e});
    }
  }
  std::sort(edges.begin(), edges.end());
  for (std::size_t i = 1; i < edges.size(); ++i) {
    if (edges[i].ends != edges[i - 1].ends) continue;
    const edge earlier = edges[i - 1].e, e = edges[i].e;
    if (view.twin(earlier) != none || view.origin(earlier) == view.origin(e))
      throw bad_triangle(triangle_of(e), "this triangle overlaps an earlier one, at the edge between vertices " +
                                             std::to_string(view.origin(e) + m.first_number) + " and " +
                                             std::to_string(view.origin(next(e)) + m.first_number));
    view.join(earlier, e);
  }
}

std::size_t make_delaunay(mesh& m) {
  const mesh_view view{m.points, {}, m.triangles, 0};
  std::size_t flips = 0;
  std::vector<id> suspects;
  for (id first = 0; first < m.triangles.size(); ++first) {
    suspects.push_back(first);
    while (!suspects.empty()) {
      const id t = suspects.back();
      suspects.pop_back();
      for (unsigned k = 0; k < 3; ++k) {
        const edge other = view.twin(edge_of(t, k));
        if (other == none || !view.circle_holds(t, view.start(previous(other)))) continue;
        flip(view, edge_of(t, k));
        ++flips;
        suspects.push_back(t);
        suspects.push_back(triangle_of(other));
        break;
      }
    }
  }
  return flips;
}

std::string to_string(point p) {
  char text[64];
  std::snprintf(text, sizeof text, "(%.15g, %.15g)", p.x, p.y);
  return text;
}

} // namespace meshes
