// Both forms of each algorithm, at sizes around the edges of their tiles and parts.
#include "test.hpp"

#include <ferry/algorithm.hpp>
#include <ferry/stdlib/algorithm/sets.hpp>

#include <cassert>

namespace {

using namespace ferry::detail;

constexpr size_t part_length = 50;

/// Checks parts, and tiles wherever there are sub-groups. Tiles are checked one item, one row and one tile from their
/// edges.
void around_edges(size_t run, auto check) {
  const auto sizes = [&](const algorithm_plan& plan, std::initializer_list<size_t> edges) {
    for (const size_t edge : edges)
      for (const size_t n : {edge - 1, edge, edge + 1}) {
        INFO(n << " elements in " << (plan.tiles ? "tiles" : plan.cached_bytes != 0 ? "cached parts" : "parts"));
        check(plan, n);
      }
  };
  algorithm_plan plan = algorithm_plan::of(ferry::default_queue());
  const bool can_wait = plan.cached_bytes != 0;
  plan.tiles = false;
  plan.most_parts = 5;
  plan.shortest_part = part_length;
  plan.cached_bytes = 0;
  sizes(plan, {1, part_length, 2 * part_length, 5 * part_length, 11 * part_length});
  plan.cached_bytes = part_length * sizeof(u32);
  if (can_wait) sizes(plan, {1, 4, part_length / 2, part_length, 11 * part_length});
  plan.tiles = true;
  plan.cached_bytes = 0;
  if (const size_t tile = run * tile_items; ferry::default_device().features().sub_groups)
    sizes(plan, {1, run, 32 * run, 64 * run, tile, tile + 32 * run, 2 * tile, 35 * tile});
}

template <class T> std::span<const T> input(const std::vector<T>& values) { return values; }

/// x -> a * x + b. Composing these is associative, but not commutative.
struct affine {
  u32 a, b;
  bool operator==(const affine&) const = default;
};

template <class Key, class Less> void check_sort_by_key(size_t run, u64 limit, Less less) {
  around_edges(run, [&](const algorithm_plan& plan, size_t n) {
    std::vector<Key> keys;
    for (const u64 x : sample_values<u64>(n, limit)) keys.push_back(static_cast<Key>(std::int64_t(x - limit / 2)));
    std::vector<u32> order(n), expected;
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(expected = order, less, [&](u32 i) { return keys[i]; });
    sort(ferry::default_queue(), plan, std::span(keys), std::span(order), less);
    REQUIRE((order == expected && std::ranges::is_sorted(keys, less)));
  });
}

} // namespace

TEST_CASE("an inclusive scan of words", "[atomics64]") {
  around_edges(scan_run_length<u32>, [](const algorithm_plan& plan, size_t n) {
    std::vector<u32> in = sample_values<u32>(n), out(n), expected(n);
    std::plus<> plus;
    scan<u32>(ferry::default_queue(), plan, input(in), std::span(out), inclusive{}, plus);
    std::partial_sum(in.begin(), in.end(), expected.begin());
    REQUIRE((out == expected));
  });
}

TEST_CASE("an exclusive scan keeps the order, and sees only the user's values") {
  around_edges(scan_run_length<affine>, [](const algorithm_plan& plan, size_t n) {
    std::vector<affine> in, out(n), expected(n);
    for (const u64 x : sample_values<u64>(n)) in.push_back({static_cast<u32>(x) | 1, static_cast<u32>(x >> 32)});
    auto then = [](affine f, affine g) {
      assert(f.a % 2 == 1 && g.a % 2 == 1);
      return affine{f.a * g.a, f.b * g.a + g.b};
    };
    scan<affine>(ferry::default_queue(), plan, input(in), std::span(out), affine{3, 5}, then);
    std::exclusive_scan(in.begin(), in.end(), expected.begin(), affine{3, 5}, then);
    REQUIRE((out == expected));
  });
}

TEST_CASE("a selection of none, some or all writes nothing more", "[atomics64]") {
  around_edges(select_run_length<u32>, [](const algorithm_plan& plan, size_t n) {
    for (const u32 limit : {0, 1, 50, 100}) {
      std::vector<u32> in = sample_values<u32>(n, 100), out(n, 777), expected = out;
      auto below = [limit](u32 x) { return x < limit; };
      const size_t count = copy_matches(ferry::default_queue(), plan, input(in), std::span(out), below);
      REQUIRE(std::cmp_equal(count, std::ranges::copy_if(in, expected.begin(), below).out - expected.begin()));
      REQUIRE((out == expected));
    }
  });
}

TEST_CASE("a selection keeps the rest in order too", "[atomics64]") {
  around_edges(select_run_length<u32>, [](const algorithm_plan& plan, size_t n) {
    std::vector<u32> in = sample_values<u32>(n, 100), out(n), rest(n), expected_out(n), expected_rest(n);
    const auto is_small = [in = input(in)](size_t i) { return in[i] < 30; };
    select_where(ferry::default_queue(), plan, input(in), std::span(out), is_small, std::span(rest));
    std::ranges::partition_copy(in, expected_out.begin(), expected_rest.begin(), [](u32 x) { return x < 30; });
    REQUIRE((out == expected_out && rest == expected_rest));
  });
}

TEST_CASE("a merge takes equal elements from its first range first") {
  around_edges(merge_run_length<u32>, [](const algorithm_plan& plan, size_t n) {
    auto by_tens = [](u32 x, u32 y) { return x / 10 < y / 10; };
    std::vector<u32> a = sample_values<u32>(n / 3, 500), b = sample_values<u32>(n - n / 3, 700), out(n), expected(n);
    std::ranges::sort(a, by_tens);
    std::ranges::sort(b, by_tens);
    merge(ferry::default_queue(), plan, input(a), input(b), std::span(out), by_tens);
    std::ranges::merge(a, b, expected.begin(), by_tens);
    REQUIRE((out == expected));
  });
}

TEST_CASE("a radix sort of words") {
  around_edges(radix_run_length<u32, no_value>, [](const algorithm_plan& plan, size_t n) {
    std::vector<u32> keys = sample_values<u32>(n), expected = keys;
    std::less<> less;
    sort(ferry::default_queue(), plan, std::span(keys), std::span<no_value>(), less);
    std::ranges::sort(expected);
    REQUIRE((keys == expected));
  });
}

TEST_CASE("a radix sort of signed and floating-point keys", "[large]") {
  check_sort_by_key<std::int8_t>(radix_run_length<std::int8_t, u32>, 256, std::less<>{});
  check_sort_by_key<double>(radix_run_length<double, u32>, 3000, std::greater<>{});
}

TEST_CASE("the partners of equal elements are found across tiles", "[atomics64]") {
  around_edges(merge_run_length<u32>, [](const algorithm_plan& plan, size_t n) {
    for (const u64 limit : {u64{3}, u64{n + 1}}) {
      std::less<> less;
      std::vector<u32> a = sample_values<u32>(n - n / 2, limit), b = sample_values<u32>(n / 2, limit + 1), expected;
      std::vector<u32> out(a.size());
      std::ranges::sort(a);
      std::ranges::sort(b);
      out.resize(
          select_by_partner(ferry::default_queue(), plan, input(a), input(b), std::span(out), partner::present, less));
      std::ranges::set_intersection(a, b, std::back_inserter(expected));
      REQUIRE((out == expected));
    }
  });
}

TEST_CASE("a merge sort", "[large]") {
  check_sort_by_key<int>(2, 1000, [](int a, int b) { return a % 37 < b % 37; });
}
