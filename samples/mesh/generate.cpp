#include "generate.hpp"

#include "serial.hpp"

#include <random>

namespace meshes {
namespace {

void require_size(double triangles) {
  if (triangles > most_triangles)
    throw std::invalid_argument("a mesh may have at most " + std::to_string(most_triangles) + " triangles");
}

/// The point at a position along the Z-shaped curve through the unit square. None is on its sides.
point on_z_curve(std::uint64_t position) {
  std::uint64_t x = 0, y = 0;
  for (unsigned bit = 0; bit < 32; ++bit) {
    x |= (position >> 2 * bit & 1) << bit;
    y |= (position >> (2 * bit + 1) & 1) << bit;
  }
  return {(x + 0.5) * 0x1p-32, (y + 0.5) * 0x1p-32};
}

std::vector<point> random_points(std::size_t count, std::uint64_t seed) {
  std::vector<std::uint64_t> positions(count);
  std::generate(positions.begin(), positions.end(), std::mt19937_64(seed));
  std::sort(positions.begin(), positions.end());
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  std::vector<point> points(positions.size());
  std::transform(positions.begin(), positions.end(), points.begin(), on_z_curve);
  return points;
}

/// Adds the square's boundary, and joins it to the first vertex.
void add_frame(mesh& m, id pieces_of_side) {
  const id first = m.points.size(), count = 4 * pieces_of_side;
  for (id i = 0; i < count; ++i) {
    const double along = static_cast<double>(i % pieces_of_side) / pieces_of_side;
    const point on_each_side[] = {{along, 0}, {1, along}, {1 - along, 1}, {0, 1 - along}};
    m.points.push_back(on_each_side[i / pieces_of_side]);
    m.triangles.push_back({{0, first + i, first + (i + 1) % count}, {}});
  }
  connect(m);
  make_delaunay(m);
}

/// Inserts the vertices from 1 to before `end`, sparsely at first, so that both cavities and walks are small.
void insert_vertices(mesh& m, id end) {
  id triangle_count = m.triangles.size(), latest = 0;
  m.triangles.resize(triangle_count + 2 * (end - 1));
  const mesh_view view{m.points, {}, m.triangles, 0};
  fan_maker fans;
  for (id stride = std::bit_floor(end); stride > 0; stride /= 2)
    for (id v = stride; v < end; v += 2 * stride) {
      const target aim = walk_to(view, latest, m.points[v]);
      fans.find_cavity(view, aim);
      latest = fans.fill_cavity(view, aim, v, triangle_count).front();
    }
}

} // namespace

mesh make_random(std::uint64_t triangles, std::uint64_t seed) {
  require_size(triangles);
  // With n * n vertices inside and n pieces of each side, there are 2 n * n + 4 n - 2 triangles.
  const id pieces_of_side = std::max(1.0, std::sqrt(triangles / 2.0 + 2) - 1);
  const id inside = (std::max<id>(triangles, 4) + 2 - 4 * pieces_of_side) / 2;
  mesh m{random_points(inside, seed), {}};
  const id distinct = m.points.size();
  add_frame(m, pieces_of_side);
  insert_vertices(m, distinct);
  const auto first_corner = [](const triangle& t) { return std::min({t.corners[0], t.corners[1], t.corners[2]}); };
  std::sort(m.triangles.begin(), m.triangles.end(),
            [&](const triangle& a, const triangle& b) { return first_corner(a) < first_corner(b); });
  connect(m);
  return m;
}

mesh make_grid(std::uint64_t rows, std::uint64_t columns) {
  require_size(2.0 * rows * columns);
  mesh m;
  const id width = columns + 1;
  for (id y = 0; y <= rows; ++y)
    for (id x = 0; x <= columns; ++x) {
      const id v = m.points.size();
      m.points.push_back({static_cast<double>(x) / columns, static_cast<double>(y) / rows});
      if (x == columns || y == rows) continue;
      m.triangles.push_back({{v, v + 1, v + width + 1}, {}});
      m.triangles.push_back({{v, v + width + 1, v + width}, {}});
    }
  connect(m);
  return m;
}

} // namespace meshes
