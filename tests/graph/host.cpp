// The graph sample's generators and verifiers.
#include "generate.hpp"
#include "support.hpp"
#include "verify.hpp"

#include <algorithm>

using namespace graphs;

TEST_CASE("generated graphs have their shape") {
  const graph grid = make_grid(3, 4, 1);
  REQUIRE(grid.edges.size() == 3 * 3 + 2 * 4);
  REQUIRE(std::ranges::equal(std::span(grid.targets).subspan(grid.offsets[5], grid.arcs(5).size()),
                             std::array{1U, 4U, 6U, 9U}));

  const graph skewed = make_power_law(5000, 3, 1);
  REQUIRE(skewed.edges == make_power_law(5000, 3, 1).edges);
  REQUIRE(skewed.edges != make_power_law(5000, 3, 2).edges);
  std::vector<std::size_t> degrees(skewed.size);
  for (vertex v = 0; v < skewed.size; ++v) degrees[v] = skewed.arcs(v).size();
  std::ranges::sort(degrees);
  REQUIRE(degrees.back() > 20 * degrees[degrees.size() / 2]);
  REQUIRE(problem_in([] { make_grid(1ULL << 32, 1ULL << 32, 1); }).ends_with("limit of 100000000 vertices"));
}

TEST_CASE("the verifiers take the right answer, and no other") {
  // A square with a heavy side, and a lone vertex.
  const graph g(5, {{0, 1, 1}, {0, 3, 9}, {1, 2, 2}, {2, 3, 3}});
  const auto require_only = []<class T>(auto verify, std::vector<T> answer, std::size_t at, T wrong) {
    REQUIRE_NOTHROW(verify(answer));
    answer[at] = wrong;
    REQUIRE(problem_in([&] { verify(answer); }).starts_with("wrong result at vertex"));
  };
  using enum membership;
  const std::vector<vertex> all{0, 1, 2, 3, 4};
  require_only([&](auto& r) { verify_hops(g, 0, r); }, std::vector{0U, 1U, 2U, 1U, none}, 3, 3U);
  require_only([&](auto& r) { verify_distances(g, 0, r); }, std::vector{0., 1., 3., 6., infinity}, 3, 9.);
  require_only([&](auto& r) { verify_independent_set(g, r); }, std::vector{in, out, in, out, in}, 4, out);
  require_only([&](auto& r) { verify_independent_set(g, r); }, std::vector{in, out, in, out, in}, 1, in);
  require_only([&](auto& r) { verify_colouring(g, r); }, std::vector{1U, 2U, 1U, 2U, 1U}, 1, 1U);
  require_only([&](auto& r) { verify_betweenness(g, all, r); }, std::vector{.5, .5, .5, .5, 0.}, 2, .501);
  require_only([&](auto& r) { verify_spanning_forest(g, r); }, std::vector{1U, 0U, 1U, 1U}, 1, 1U);
}
