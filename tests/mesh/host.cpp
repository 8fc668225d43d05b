// The parts of the mesh sample that have no kernels.
#include "generate.hpp"
#include "read.hpp"
#include "serial.hpp"
#include "shapes.hpp"
#include "test.hpp"
#include "verify.hpp"

using namespace meshes;

namespace {

int sign_of(__int128 value) { return (value > 0) - (value < 0); }

struct whole_point {
  __int128 x, y;

  whole_point operator-(whole_point other) const { return {x - other.x, y - other.y}; }
  __int128 cross(whole_point other) const { return x * other.y - y * other.x; }
  __int128 squared() const { return x * x + y * y; }
};

constexpr const char* square_nodes = "4 2 0 0\n1 0 0\n2 1.5 0\n3 1.5 1\n4 0 1\n";
constexpr const char* square_elements = "2 3 0\n1 1 2 3\n2 1 3 4\n";

mesh read_text(std::string_view nodes, std::string_view elements) {
  return read_mesh({"a.node", nodes}, {"a.ele", elements});
}

} // namespace

TEST_CASE("the predicates agree with whole numbers, at any scale") {
  std::mt19937_64 random(1);
  const auto below = [&](int bits) { return static_cast<std::int64_t>(random() >> (64 - bits)) - (1LL << (bits - 1)); };
  int unsure = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    // Four corners of a rectangle, or of a nearly flat trapezium, of which one may be off by a unit.
    const whole_point at{below(52), below(52)}, along{below(28), below(28)};
    const whole_point across = trial % 2 == 0 ? whole_point{-along.y, along.x} : whole_point{along.x + 1, along.y};
    const std::array<whole_point, 4> whole{at, at - along, at - along - across,
                                           at - across - whole_point{trial % 3 - 1, 0}};
    const int exponent = static_cast<int>(random() % 240) - 145;
    std::array<point, 4> p{};
    for (size_t i = 0; i < 4; ++i)
      p[i] = {std::ldexp(static_cast<double>(whole[i].x), exponent),
              std::ldexp(static_cast<double>(whole[i].y), exponent)};

    const whole_point u = whole[0] - whole[3], v = whole[1] - whole[3], w = whole[2] - whole[3];
    const int depth = sign_of(u.squared() * v.cross(w) + v.squared() * w.cross(u) + w.squared() * u.cross(v));
    REQUIRE(exact_sign(p[0], p[1], p[2], p[3], true) == depth);
    REQUIRE(in_circle(p[0], p[1], p[2], p[3]) == (depth > 0));
    REQUIRE(exact_sign(p[0], p[1], p[3], p[2], false) == sign_of(u.cross(v)));
    REQUIRE(orientation(p[0], p[1], p[3]) == sign_of(u.cross(v)));
    unsure += !estimate_in_circle(p[0], p[1], p[2], p[3]).is_sure();
  }
  REQUIRE(unsure > 300);
}

TEST_CASE("the predicates see what doubles round away") {
  const double big = largest_exact, small = least_exact;
  REQUIRE(orientation({-big, -big}, {big, big}, {small, small}) == 0);
  REQUIRE(orientation({-big, -big}, {big, big}, {0, small}) == 1);
  REQUIRE(orientation({-big, -big}, {big, big}, {small, 0}) == -1);
  REQUIRE(in_circle({big, 0}, {big, big}, {0, big}, {small, 0}));
  REQUIRE(!in_circle({big, 0}, {big, big}, {0, big}, {0, 0}));
  REQUIRE(!in_circle({big, 0}, {big, big}, {0, big}, {small, -small}));
  for (int x = 0; x < 16; ++x)
    for (int y = 0; y < 16; ++y)
      REQUIRE(orientation({12, 12}, {24, 24}, {0.5 + x * 0x1p-53, 0.5 + y * 0x1p-53}) == sign_of(y - x));
}

TEST_CASE("generated meshes are Delaunay, and have their size") {
  for (const id size : {4U, 10U, 1000U}) {
    mesh m = make_random(size, 1);
    REQUIRE(m.triangles.size() == size);
    REQUIRE(make_delaunay(m) == 0);
  }
  REQUIRE(make_random(100, 1).points != make_random(100, 2).points);
  mesh grid = make_grid(3, 7);
  REQUIRE(grid.triangles.size() == 42);
  REQUIRE(make_delaunay(grid) == 0);
  require_words(problem_in([] { make_grid(1ULL << 32, 1ULL << 32); }), {"at most 200000000 triangles"});
}

TEST_CASE("the serial version refines hard shapes") {
  for (const mesh& given : {make_random(500, 1), make_grid(3, 30), frame(), slit(), disc(100), close_pair(1, 1e-12)}) {
    mesh m = given;
    refine_serially(m, {});
    REQUIRE(verify(given, m, {}).skinny.empty());
  }
  for (unsigned seed = 1; seed <= 200; ++seed) {
    const mesh given = star(5 + seed % 40, seed);
    mesh m = given;
    refine_serially(m, {});
    REQUIRE_NOTHROW(verify(given, m, {}));
  }
  mesh strip = make_grid(1, 100), pair = moved(close_pair(1, 0x1p-52), 1, {1, 1});
  require_words(problem_in([&] { refine_serially(strip, {.limit = 300}); }), {"more than 300 triangles"});
  require_words(problem_in([&] { refine_serially(pair, {}); }), {"too fine for double precision"});
}

TEST_CASE("the verifier takes the right answer, and no other") {
  const mesh given = frame();
  mesh right = given;
  refine_serially(right, {});
  const auto require_fault = [&](auto damage, const std::string& fault, const goal& g = {.angle = 0}) {
    mesh wrong = right;
    damage(wrong);
    require_words(problem_in([&] { verify(given, wrong, g); }), {"the result is wrong", fault});
  };
  require_fault([](mesh& m) { m.points[0].x = -1; }, "has moved");
  require_fault([](mesh& m) { m.points.back().x = std::nan(""); }, "out of range");
  require_fault([](mesh& m) { m.points.push_back({5, 5}); }, "in no triangle");
  require_fault([](mesh& m) { std::swap(m.triangles[0].corners[0], m.triangles[0].corners[1]); }, "turned over");
  require_fault([](mesh& m) { m.triangles[0].twins = m.triangles[1].twins; }, "disagree");
  require_fault([&](mesh& m) { m = given; }, "an angle is too small", {});
  require_fault([](mesh&) {}, "too large", {.area = 0.1});
  require_fault(
      [](mesh& m) {
        for (size_t v = 8; v < m.points.size(); ++v)
          if (m.points[v].y == 0) m.points[v].y = -1e-9;
      },
      "off its side");
  require_fault(
      [&](mesh& m) {
        m = given;
        m.triangles.pop_back();
        connect(m);
      },
      "the boundary has changed");

  mesh kite = read_text("4\n0 -3 0\n1 0 -1\n2 3 0\n3 0 1", "2\n0 0 1 2\n1 0 2 3");
  require_words(problem_in([&] { verify(kite, kite, {.angle = 0}); }), {"not Delaunay"});
  const mesh unflipped = kite;
  REQUIRE(make_delaunay(kite) == 1);
  REQUIRE(verify(unflipped, kite, {}).skinny.empty());
}

TEST_CASE("files in other forms give the same mesh") {
  const mesh plain = read_text(square_nodes, square_elements);
  REQUIRE(plain.points == std::vector<point>{{0, 0}, {1.5, 0}, {1.5, 1}, {0, 1}});
  const std::pair<const char*, const char*> forms[] = {
      {"4 2 0 0\n0 0 0\n1 1.5 0\n2 1.5 1\n3 0 1", "2 3 0\n0 0 1 2\n1 0 2 3"},
      {"# a, title\n\n 4 2 2 1 # counts\n1 0 0 .1 .2 1\n\n2 1.5 0 7 8 1#\n3 1.5 1 7 8 1\n4 0 1 7 8 0\n# end\n",
       "2 3 1\n1 1 2 3 -0.5\n2 1 3 4 9\n"},
      {"\xEF\xBB\xBF"
       "4\r\n1\t0\t0\r\n2\t+1.5\t0\r\n3\t15E-1\t1.\r\n4\t-0\t1\r\n",
       "2\r1 1 2 3\r2 1 3 4\r"},
      {"4,2,0,0\n1,0,0,\n2,1.5,0,\n,,,\n3,1.5,1,\n4,0,1,\n", "2;3;0;\n1;1;2;3\n2;1;3;4\n"},
      {"\"4\",\"2\"\n\"1\",\"0\",\"0\"\n2,1.5,0\n3,1.5,1\n4,0,1\n", "2 3 0\n1, 1, 2, 3\n2, 1, 3, 4\n"},
      {square_nodes, "2 3 0\n1.0e+00 1.0e+00 2.0e+00 3.0e+00\n2 1 3 4\n"},
      {square_nodes, "2 3 0\n1 1 3 2\n2 1 3 4\n"},
      {square_nodes, "2 6 0\n1 1 2 3 4 4 4\n2 1 3 4 2 2 2\n"}};
  for (const auto& [nodes, elements] : forms) {
    INFO(nodes << elements);
    const mesh m = read_text(nodes, elements);
    REQUIRE(m.points == plain.points);
    REQUIRE(m.triangles.size() == 2);
    REQUIRE(m.triangles[0].corners == std::array<id, 3>{0, 1, 2});
    REQUIRE(m.triangles[1].twins == std::array<edge, 3>{edge_of(0, 2), none, none});
  }
}

TEST_CASE("a malformed file gets its line and the cause") {
  using namespace std::literals;
  const std::pair<std::string_view, const char*> nodes[] = {
      {"", "a.node:1: the file is empty"},
      {"\xFF\xFE\x34\0"sv, "a.node:1: a zero byte, as in UTF-16"},
      {"My mesh\n4 2 0 0\n", "a.node:1: the number of vertices must be a finite number, not 'My'"},
      {"\n9999999999 2 0 0\n", "a.node:2: the number of vertices must be a whole number from 3 to 200000000"},
      {"4 3 0 0\n", "a.node:1: the number of dimensions must be 2, not '3'"},
      {"4 2 0 0 0\n", "a.node:1: the header has 5 fields"},
      {"4 2 0 0\n1 0 0\n", "a.node:2: the header promises 4 vertices, but the file ends after 1"},
      {"3\n1 0 0\n2 1 0\n3 0 1\n4 1 1\n", "a.node:5: the header promises 3 vertices, but the file goes on"},
      {"4 2 0 1\r\n1 0 0 1\r\n2 1 1\r\n", "a.node:3: the header calls for 4 fields, but this line has 3"},
      {"4\n2 0 0\n", "a.node:2: the first row's number must be a whole number from 0 to 1"},
      {"4\n1 0 0\n3 1 0\n", "a.node:3: this row's number must be 2, not '3'"},
      {"4\n1 0,5 0\n", "a.node:2: a coordinate must be a number without commas, not '0,5'"},
      {"4\n1 nan 0\n", "a.node:2: a coordinate must be a finite number"},
      {"4\n1 0 1e31\n", "a.node:2: a coordinate must be 0, or of a magnitude from 1e-40 to 1e30"},
      {"4\n1 0 0\n2 1 1\n3 2 2\n4 0 1\n", "a.ele:2: this triangle has no area"}};
  for (const auto& form : nodes)
    require_words(problem_in([&] { read_text(form.first, square_elements); }), {form.second});

  const std::pair<const char*, const char*> elements[] = {
      {"2 4 0\n", "a.ele:1: the number of nodes in a triangle must be 3 or 6"},
      {"1\n1 0 1 2\n", "a.ele:2: a vertex must be a whole number from 1 to 4, not '0'"},
      {"1\n1 1 2 2.5\n", "a.ele:2: a vertex must be a whole number"},
      {"1\n\n1 1 2 1\n", "a.ele:3: this triangle has the same vertex twice"},
      {"2\n1 1 2 3\n2 3 2 1\n", "a.ele:3: this triangle overlaps an earlier one"},
      {"2\n1 1 2 3\n2 1 2 4\n",
       "a.ele:3: this triangle overlaps an earlier one, at the edge between vertices 1 and 2"}};
  for (const auto& form : elements)
    require_words(problem_in([&] { read_text(square_nodes, form.first); }), {form.second});
}
