// The graph sample's readers, generators and verifiers.
#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "generate.hpp"
#include "read.hpp"
#include "verify.hpp"

#include <algorithm>
#include <sstream>

using namespace graphs;

namespace {

graph parse(const std::string& text, const std::string& name = "in") {
  std::istringstream in(text);
  return read_graph(in, name);
}

template <class Action> std::string problem_in(Action action) {
  try {
    action();
  } catch (const std::runtime_error& problem) {
    return problem.what();
  }
  return "no error";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string utf16(const std::string& text, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : text) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

/// A path of three vertices, as every file below has it.
void require_path(const std::string& text, vertex first_id, double first_weight = 5, double second_weight = 2.5) {
  INFO(text);
  const graph g = parse(text);
  REQUIRE(g.size == 3);
  REQUIRE(g.first_id == first_id);
  REQUIRE(g.edges == std::vector<edge>{{0, 1, first_weight}, {1, 2, second_weight}});
}

std::string matrix(const std::string& rest) { return "%%MatrixMarket matrix coordinate real general\n" + rest; }

} // namespace

TEST_CASE("each format is read however it was saved") {
  const std::pair<std::string, vertex> files[] = {
      {matrix("% a comment\n3 3 2\n2 1 5\n3 2 2.5\n"), 1},    {matrix("3 3 2\n1 0 5\n2 1 2.5\n"), 0},
      {"c a comment\np sp 3 2\na 1 2 5\nc\na 2 3 2.5\n", 1},  {"p sp 3 2\na 0 1 5\na 1 2 2.5\n", 0},
      {"# a comment\n1 2 5\n% more\n2 3 2.5 // last\n", 1},   {"1 2 2.5\n0 1 5\n", 0},
      {"Source Target Weight\n1.0 2.0 +5\n2e0 3 25e-1\n", 1}, {"id weight to from\n7 5 2 1\n8 2.5 3 2\n", 1}};
  for (const auto& [text, first_id] : files) {
    const std::string windows = replaced(text, "\n", "\r\n");
    for (const std::string& variant :
         {text, windows, replaced(text, "\n", "\r"), "\xEF\xBB\xBF" + windows, utf16(windows, false), utf16(text, true),
          replaced(text, " ", "\t"), replaced(text, " ", ","), replaced(text, " ", " , "), replaced(text, " ", ";"),
          replaced(text, " ", "   "), "\n \n" + replaced(text, "\n", " \n\n\t"), replaced(text, "\n", ",,\n,,,\n"),
          text.substr(0, text.size() - 1)})
      require_path(variant, first_id);
  }
  require_path("\"from\",\"to\",\"km\"\n\"1\",\"2\",\"5\"\n\"2\",\"3\",\"2.5\"\n", 1);
}

TEST_CASE("a missing weight is 1") {
  require_path("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n", 1, 1, 1);
  require_path("p edge 3 2\nn 1 4\ne 1 2\ne 2 3\n", 1, 1, 1);
  require_path("a,b\n0,1\n1,2\n", 0, 1, 1);
}

TEST_CASE("loops go, the lightest parallel edge stays, and a header's lone vertices count") {
  require_path("1 1 9\n1 2 7\n2 1 5\n3 2 2.5\n2 3 4\n", 1);
  const graph g = parse("p edge 5 1\ne 4 2\n");
  REQUIRE(g.offsets == std::vector<std::uint32_t>{0, 0, 1, 1, 2, 2});
  REQUIRE(g.targets == std::vector<vertex>{3, 1});
}

TEST_CASE("a malformed file is refused with its line") {
  const std::pair<std::string, std::string> files[] = {
      {"", "in:1: the file has no vertices"},
      {"# nothing\n\nfrom,to\n", "in:3: the file has no vertices"},
      {"1 2\r\n\r\n2 x\r\n", "in:3: a vertex must be a plain whole number, 0 or more, not 'x'"},
      {"1 -2\n", "in:1: a vertex must be"},
      {"1 2.5\n", "in:1: a vertex must be"},
      {"1;2.000\n", "in:1: a vertex must be"},
      {"1,2,3\n1,,5\n", "in:2: a vertex must be"},
      {"1 2\n2 3 4\n", "in:2: expected 2 fields"},
      {"1 2 3 4\n", "in:1: expected 'FROM TO' or 'FROM TO WEIGHT'"},
      {"1;2;0,5\n", "in:1: the fields are separated in two ways"},
      {"1 2,5\n", "in:1: the fields are separated in two ways"},
      {"weight,u,v\n5,1,2\n", "in:1: call the columns"},
      {"1 2 nan\n", "in:1: a weight must be a finite number"},
      {"1 2 1e999\n", "in:1: a weight must be a finite number"},
      {"1 2\n1 99999999999999999999999\n", "in:2: a vertex is '99999999999999999999999', past the limit of 100000000"},
      {std::string("\x1F\x8B\x08\0\0", 5), "in:1: this is not a text file"},
      {std::string(3 << 20, '1'), "in:1: the line is longer"},
      {matrix(""), "in:1: the file ends before"},
      {matrix("3 4 1\n"), "in:2: the matrix of a graph must be square"},
      {matrix("4000000000 4000000000 1\n"), "in:2: the number of vertices is '4000000000', past the limit"},
      {matrix("3 3 1000000001\n"), "in:2: the number of edges is '1000000001', past the limit of 1000000000"},
      {matrix("3 3 1000000000\n1 2 1\n"), "in:3: the file ends after 1 of the 1000000000 edges"},
      {matrix("3 3 1\n1 2 1\n2 3 1\n"), "in:4: more edges than the 1"},
      {matrix("3 3 1\n1 4 1\n"), "in:3: vertices 1 to 4 are more than the 3"},
      {matrix("3 3 2\n1 3 1\n0 1 1\n"), "in:4: vertices 0 to 3 are more than the 3"},
      {matrix("3 3 1\n1 2\n"), "in:3: expected 'ROW COLUMN VALUE'"},
      {"%%MatrixMarket matrix array real general\n", "in:1: only Matrix Market's coordinate format"},
      {"%%MatrixMarket matrix coordinate complex general\n", "in:1: the matrix must be of type"},
      {"%%MatrixMarket matrix coordinate real skew-symmetric\n", "in:1: a skew-symmetric matrix"},
      {"c only\n", "in:1: the file ends before"},
      {"a 1 2 3\n", "in:1: expected 'p TYPE VERTICES EDGES' before"},
      {"p sp 100000001 1\n", "in:1: the number of vertices is '100000001', past the limit"},
      {"p sp 2 1\na 1 2\n", "in:2: expected 'a FROM TO WEIGHT'"},
      {"p sp 2 1\np sp 2 1\n", "in:2: expected a line of kind a, e or c"}};
  for (const auto& [text, start] : files) CHECK(problem_in([&] { parse(text); }).substr(0, start.size()) == start);
  CHECK(problem_in([] { parse("3 3 1\n1 2 1\n", "g.mtx"); }).starts_with("g.mtx:1: expected '%%MatrixMarket"));
  CHECK(problem_in([] { read_graph("."); }) == ".: cannot open this as a file");
}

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
