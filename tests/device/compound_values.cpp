// Pairs and tuples, whose assignment is not trivial, in everything that passes values between items.
#include "test.hpp"

#include <ferry/algorithm.hpp>

#include <tuple>
#include <utility>

namespace {

using nested = std::pair<std::tuple<char, u64>, std::pair<short, float>>;

nested make_nested(size_t i) { return {{char(i * 7 % 5), i * 2654435761 % 97}, {short(i), float(i % 11)}}; }

constexpr auto least = [](const auto& a, const auto& b) { return std::min(a, b); };
constexpr auto greatest = [](const auto& a, const auto& b) { return std::max(a, b); };

std::vector<nested> nested_values(size_t count) {
  std::vector<nested> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = make_nested(i);
  return values;
}

} // namespace

TEST_CASE("reductions carry pairs and tuples") {
  const nested expected = std::ranges::max(nested_values(300));
  for (const ferry::options& settings : group_sizes()) {
    REQUIRE(ferry::parallel_reduce(300, nested{}, greatest, settings, [](size_t i) { return make_nested(i); }) ==
            expected);

    std::vector<nested> found(2);
    ferry::parallel_groups(
        2, settings, [&](ferry::group<1> g) { found[g.group_id()] = g.reduce(300, nested{}, greatest, make_nested); });
    REQUIRE(found == std::vector(2, expected));
  }
  nested found{};
  ferry::persistent({.group_size = 32}, [&](ferry::grid g) {
    const nested result = g.reduce(300, nested{}, greatest, make_nested);
    if (g.global_id() == 0) found = result;
  });
  REQUIRE(found == expected);
}

TEST_CASE("sub-groups exchange pairs and tuples") {
  std::vector<nested> scanned(32), reduced(32), before(32);
  std::vector<size_t> firsts(32), sizes(32);
  ferry::parallel_items(1, 32, [&](ferry::item<1> it) {
    const size_t me = it.local_id();
    const ferry::sub_group lanes = it.sub_group();
    scanned[me] = lanes.inclusive_scan(make_nested(me), greatest);
    before[me] = lanes.exclusive_scan(make_nested(me), nested{}, greatest);
    reduced[me] = lanes.reduce(make_nested(me), least);
    firsts[me] = me - lanes.local_id();
    sizes[me] = lanes.size();
  });
  const std::vector<nested> values = nested_values(32);
  for (size_t i = 0; i < 32; ++i) {
    const std::span mine = std::span(values).subspan(firsts[i], sizes[i]);
    REQUIRE(scanned[i] == std::ranges::max(mine.first(i - firsts[i] + 1)));
    REQUIRE(before[i] == (i == firsts[i] ? nested{} : scanned[i - 1]));
    REQUIRE(reduced[i] == std::ranges::min(mine));
  }
}

TEST_CASE("the algorithms take pairs and tuples") {
  std::vector<nested> values = nested_values(500), out(500), expected(500);
  REQUIRE(ferry::min_element(values) == std::ranges::min_element(values));

  ferry::inclusive_scan(values, out, greatest);
  std::inclusive_scan(values.begin(), values.end(), expected.begin(), greatest);
  REQUIRE(out == expected);

  const auto is_even = [](const nested& value) { return value.second.first % 2 == 0; };
  REQUIRE(ferry::copy_if(values, out, is_even) == 250);
  REQUIRE(out[249] == values[498]);

  std::vector<u32> keys(500);
  std::iota(keys.rbegin(), keys.rend(), 0);
  expected.assign(values.rbegin(), values.rend());
  ferry::sort_by_key(keys, values);
  REQUIRE(values == expected);

  ferry::sort(values);
  std::ranges::sort(expected);
  REQUIRE(values == expected);
}

TEST_CASE("an exclusive scan of several tiles carries pairs") {
  using sums = std::pair<u32, u32>;
  const auto add = [](sums a, sums b) { return sums{a.first + b.first, a.second ^ b.second}; };
  std::vector<sums> in(4000), out(in.size()), expected(in.size());
  for (u32 i = 0; i < in.size(); ++i) in[i] = {i, i * i};
  std::exclusive_scan(in.begin(), in.end(), expected.begin(), sums{1, 2}, add);
  ferry::exclusive_scan(in, out, sums{1, 2}, add);
  REQUIRE(out == expected);
}
