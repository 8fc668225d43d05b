// The pull of all bodies on each other. A group brings the bodies into local memory one tile at a time.
#include "sample.hpp"

#include <cmath>

namespace {

struct vec3 {
  float x, y, z;
};

struct body {
  vec3 at;
  float mass;
};

void add_pull(vec3& sum, const vec3& on, const body& from) {
  const vec3 d{from.at.x - on.x, from.at.y - on.y, from.at.z - on.z};
  const float squared = d.x * d.x + d.y * d.y + d.z * d.z + 0.01f, scale = from.mass / (squared * std::sqrt(squared));
  sum = {sum.x + scale * d.x, sum.y + scale * d.y, sum.z + scale * d.z};
}

std::vector<vec3> pulls(const std::vector<body>& bodies) {
  constexpr std::size_t width = 128;
  const std::size_t n = bodies.size();
  std::vector<vec3> result(n);
  ferry::parallel_groups((n + width - 1) / width, [&](ferry::group<1> g) {
    const std::size_t first = g.group_id() * width;
    ferry::per_item<vec3, width> own, sum;
    g.parallel_for(width, [&](std::size_t i) { own(i) = bodies[std::min(first + i, n - 1)].at; });
    for (std::size_t start = 0; start < n; start += width) {
      body tile[width];
      g.parallel_for(width, [&](std::size_t i) { tile[i] = start + i < n ? bodies[start + i] : body{}; });
      g.parallel_for(width, [&](std::size_t i) {
        for (const body& other : tile) add_pull(sum(i), own(i), other);
      });
    }
    g.parallel_for(width, [&](std::size_t i) {
      if (first + i < n) result[first + i] = sum(i);
    });
  });
  return result;
}

} // namespace

int main() {
  return run_sample("An n-body step", [] {
    const auto r = random_numbers<float>(4 * 200, 1000);
    std::vector<body> bodies;
    for (std::size_t i = 0; i < r.size(); i += 4)
      bodies.push_back({{r[i] / 100, r[i + 1] / 100, r[i + 2] / 100}, r[i + 3] / 1000});
    const std::vector<vec3> found = pulls(bodies);
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      vec3 sum{};
      for (const body& other : bodies) add_pull(sum, bodies[i].at, other);
      if (!(std::hypot(sum.x - found[i].x, sum.y - found[i].y, sum.z - found[i].z) < 1e-3f)) return false;
    }
    return true;
  });
}
