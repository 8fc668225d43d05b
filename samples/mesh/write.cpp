#include "write.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>

namespace meshes {
namespace {

template <class Write> void write_file(const std::string& path, Write write) {
  std::ofstream out(path);
  if (out) {
    write(out);
    out.close();
  }
  if (!out) throw std::runtime_error("cannot write " + path + ": " + std::strerror(errno));
}

/// Fits a mesh's triangles on a page, whose y points down.
class page {
public:
  static constexpr double extent = 1000, margin = 10;

  explicit page(const mesh& m) : low_(m.points[m.triangles[0].corners[0]]), high_(low_) {
    for (const triangle& t : m.triangles)
      for (const id v : t.corners) {
        low_ = {std::min(low_.x, m.points[v].x), std::min(low_.y, m.points[v].y)};
        high_ = {std::max(high_.x, m.points[v].x), std::max(high_.y, m.points[v].y)};
      }
    scale_ = extent / std::max(high_.x - low_.x, high_.y - low_.y);
  }

  point place(point p) const { return {margin + (p.x - low_.x) * scale_, margin + (high_.y - p.y) * scale_}; }
  point size() const { return {2 * margin + (high_.x - low_.x) * scale_, 2 * margin + (high_.y - low_.y) * scale_}; }

private:
  point low_, high_;
  double scale_;
};

std::ostream& operator<<(std::ostream& out, point p) { return out << p.x << ' ' << p.y; }

void draw_edges(std::ostream& out, const mesh& m, const page& sheet, bool of_boundary) {
  // Readers of XML limit the length of an attribute.
  constexpr std::size_t edges_in_path = 1000;
  std::size_t drawn = 0;
  out << "<path d=\"";
  for (id t = 0; t < m.triangles.size(); ++t)
    for (unsigned k = 0; k < 3; ++k) {
      const auto& [corners, twins, claim] = m.triangles[t];
      if (of_boundary ? twins[k] != none : twins[k] > edge_of(t, k)) continue;
      if (++drawn % edges_in_path == 0) out << "\"/>\n<path d=\"";
      out << 'M' << sheet.place(m.points[corners[k]]) << 'L' << sheet.place(m.points[corners[(k + 1) % 3]]);
    }
  out << "\"/>\n";
}

} // namespace

void write_mesh(const mesh& m, const std::string& base) {
  write_file(base + ".node", [&](std::ostream& out) {
    out.precision(std::numeric_limits<double>::max_digits10);
    out << m.points.size() << " 2 0 0\n";
    for (id v = 0; v < m.points.size(); ++v) out << v + m.first_number << ' ' << m.points[v] << '\n';
  });
  write_file(base + ".ele", [&](std::ostream& out) {
    out << m.triangles.size() << " 3 0\n";
    for (id t = 0; t < m.triangles.size(); ++t) {
      out << t + m.first_number;
      for (const id v : m.triangles[t].corners) out << ' ' << v + m.first_number;
      out << '\n';
    }
  });
}

void draw_mesh(const mesh& m, std::span<const id> marked, const std::string& path) {
  const page sheet(m);
  const double line_width = std::min(1.0, page::extent / 20 / std::sqrt(m.triangles.size()));
  write_file(path, [&](std::ostream& out) {
    out << "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 " << sheet.size() << "\">\n"
        << "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n";
    for (const id t : marked) {
      out << "<polygon fill=\"salmon\" points=\"";
      for (const id v : m.triangles[t].corners) out << sheet.place(m.points[v]) << ' ';
      out << "\"/>\n";
    }
    for (const bool of_boundary : {false, true}) {
      out << "<g fill=\"none\" stroke-linecap=\"round\" stroke=\"" << (of_boundary ? "black" : "steelblue")
          << "\" stroke-width=\"" << (of_boundary ? 2 : 1) * line_width << "\">\n";
      draw_edges(out, m, sheet, of_boundary);
      out << "</g>\n";
    }
    out << "</svg>\n";
  });
}

} // namespace meshes
