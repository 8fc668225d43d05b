// The mesh sample on a device. `verify` throws unless a result is right; host.cpp tests that it does.
#include "device.hpp"
#include "generate.hpp"
#include "shapes.hpp"
#include "test.hpp"
#include "verify.hpp"

using namespace meshes;

namespace {

constexpr launch_style by_launches{.is_persistent = false};

struct result {
  mesh refined;
  device_report report;
  findings found;
};

result refine(const mesh& given, const goal& g = {}, const launch_style& style = {}) {
  result r{given, {}, {}};
  r.report = refine_on_device(r.refined, g, style);
  r.found = verify(given, r.refined, g);
  return r;
}

void require_all_mended(const mesh& given, const goal& g = {}, const launch_style& style = {}) {
  const result r = refine(given, g, style);
  REQUIRE(r.refined.points.size() > given.points.size());
  REQUIRE(r.found.skinny.empty());
}

} // namespace

TEST_CASE("a small mesh is refined in both modes, and in wide groups") {
  for (const launch_style& style : {launch_style{}, launch_style{.group_size = 7}, by_launches})
    require_all_mended(make_random(14, 1), {.angle = 25}, style);
}

TEST_CASE("a small grid is refined, whose vertices share lines and circles") {
  require_all_mended(make_grid(2, 2), {.area = 0.1});
}

TEST_CASE("a good mesh stays as it is") {
  const result r = refine(make_grid(3, 3));
  REQUIRE(r.report.rounds == 0);
  REQUIRE(r.refined.triangles.size() == 18);
}

TEST_CASE("only triangles across a sharp corner stay skinny") {
  const result r = refine(wedge(10));
  REQUIRE(r.found.sharp_corner == 0);
  REQUIRE(r.found.skinny.size() < r.refined.triangles.size() / 2);
}

TEST_CASE("what cannot be refined gets a message") {
  for (const launch_style& style : {launch_style{}, by_launches}) {
    require_words(problem_in([&] { refine(polygon({{0, 0}, {1, 0}, {1, 1e-9}, {0, 1e-9}}), {.limit = 12}, style); }),
                  {"more than 12 triangles"});
    require_words(problem_in([&] { refine(polygon({{0, 0}, {1, 1}, {0.5, 0.5 + 0x1p-53}}), {}, style); }),
                  {"too fine for double precision"});
  }
}

TEST_CASE("many cavities are in conflict", "[large]") {
  for (const launch_style& style : {launch_style{}, launch_style{.group_size = 7}, by_launches}) {
    const mesh given = make_random(3000, 2);
    const result r = refine(given, {}, style);
    REQUIRE(r.found.skinny.empty());
    const size_t winners = r.refined.points.size() - given.points.size();
    REQUIRE(r.report.plans > 2 * winners);
    REQUIRE(winners > 20 * r.report.rounds);
  }
}

TEST_CASE("grids are refined, whether or not doubles hold their spacing", "[large]") {
  require_all_mended(make_grid(8, 8), {.area = 1e-3});
  require_all_mended(make_grid(3, 30));
}

TEST_CASE("holes, slits, notches and spikes keep their shape", "[large]") {
  require_all_mended(frame());
  require_all_mended(slit());
  for (const double degrees : {0.01, 1.0, 29.0, 179.9}) REQUIRE(!refine(wedge(degrees)).found.skinny.empty());
  for (unsigned seed = 1; seed <= 10; ++seed) REQUIRE(refine(star(5 * seed, seed), {.area = 0.01}).report.rounds > 0);
}

TEST_CASE("a mesh may be tiny, huge or far from the origin", "[large]") {
  require_all_mended(moved(frame(), 1e-39, {0, 0}));
  require_all_mended(moved(frame(), 1e29, {0, 0}));
  require_all_mended(moved(frame(), 1, {1e12, -1e12}));
}

TEST_CASE("a cavity may be the whole mesh", "[large]") { require_all_mended(disc(500)); }

TEST_CASE("the mesh outgrows its memory, and the rounds outrun the priorities", "[large]") {
  // The triangles grow by 68 powers of ten, from two vertices to the square around them.
  const result r = refine(close_pair(1e29, 1e-39));
  REQUIRE(r.found.skinny.empty());
  REQUIRE(r.report.restarts > 3);
  REQUIRE(r.report.rounds > 1024);
}
