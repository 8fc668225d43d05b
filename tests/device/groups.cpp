// Group scope: the body means what it would if it ran serially, once for each group.
#include "serial_group.hpp"

namespace {

struct pair_of {
  u32 low, high;
};

pair_of spread_of(auto g, const u32* cells, size_t n) {
  pair_of found{~0U, 0};
  g.parallel_for(n, [&](size_t i) {
    ferry::fetch_min(found.low, cells[i], std::memory_order_relaxed);
    ferry::fetch_max(found.high, cells[i], std::memory_order_relaxed);
  });
  return found;
}

} // namespace

TEST_CASE("side effects happen once, and in order with the loops") {
  require_serial_meaning([](auto g, u32* cells) {
    const u32 before = cells[5];
    cells[0] += 7;
    g.parallel_for(100, [&](size_t i) { cells[i + 1] = cells[0] + static_cast<u32>(i); });
    cells[0] = cells[100] + before;
    cells[120] = std::atomic_ref(cells[121]).fetch_add(cells[5]) + *static_cast<volatile u32*>(cells + 7);
  });
}

TEST_CASE("loops with data-dependent exits, early returns and conditions that differ between groups") {
  require_serial_meaning([](auto g, u32* cells) {
    if (g.group_id() == 2) return;
    for (u32 round = 0;; ++round) {
      bool any_large = false;
      g.parallel_for(90, [&](size_t i) {
        cells[i] /= 2;
        if (cells[i] > 20 * g.group_id()) any_large = true;
      });
      if (!any_large) break;
      if (round == 5 && cells[0] % 2 == 0) return;
      if (round % 2 == g.group_id() % 2)
        cells[127] += g.reduce(round * 20, 1U, std::plus<>{}, [&](size_t i) { return cells[i % 90]; });
    }
    ++cells[126];
  });
}

TEST_CASE("inner loops in helpers, and variables reached through pointers") {
  require_serial_meaning([](auto g, u32* cells) {
    u32 first[40], second[40], own[3] = {1, 2, 3};
    u32 *from = first, *to = second;
    g.parallel_for(40, [&](size_t i) { from[i] = cells[i]; });
    for (u32 round = 0; round < 1 + cells[0] % 4; ++round, std::swap(from, to)) {
      g.parallel_for(40, [&](size_t i) { to[i] = from[39 - i] + from[(i + 1) % 40] + own[i % 3]; });
      (round % 2 == 0 ? own : to)[round % 3] += to[7];
    }
    const pair_of spread = spread_of(g, from, 40), none = spread_of(g, cells, 0);
    cells[1] = spread.high - spread.low + none.low;
  });
}

TEST_CASE("variables too large for local memory", "[large]") {
  require_serial_meaning([](auto g, u32* cells) {
    u32 table[20000];
    g.parallel_for(20000, [&](size_t i) { table[i] = cells[i % 128] ^ static_cast<u32>(i); });
    g.parallel_for(128, [&](size_t i) { cells[i] = table[19999 - i * 150]; });
  });
}

TEST_CASE("per_item is an ordinary array, whoever reads it") {
  for (const ferry::options& size : group_sizes()) {
    INFO("groups of " << size.group_size.x);
    std::vector<int> out(2 * 3 * 2);
    ferry::parallel_groups(ferry::extent{2, 3}, size, [&](ferry::group<2> g) {
      ferry::per_item<int, 20, 20> own{}, crossed(1);
      for (int round = 0; round < 2; ++round)
        g.parallel_for(ferry::extent{20, 20}, [&](size_t y, size_t x) {
          own(y, x) += static_cast<int>(y);
          crossed(x, y) += static_cast<int>(y);
        });
      const size_t at = 2 * (g.group_id().y * g.group_count().x + g.group_id().x);
      out[at] = g.reduce(ferry::extent{20, 20}, 0, std::plus<>{},
                         [&](size_t y, size_t x) { return own(y, x) * crossed(y, x); });
      out[at + 1] = crossed(0, 19);
    });
    for (size_t at = 0; at < out.size(); at += 2) REQUIRE((out[at] == 380 * 400 && out[at + 1] == 39));
  }
}

TEST_CASE("three dimensions of groups and of inner loops") {
  for (const ferry::options& size : group_sizes()) {
    std::vector<size_t> out(2 * 3 * 4 * 30), expected(out.size());
    std::iota(expected.begin(), expected.end(), 0);
    ferry::parallel_groups(ferry::extent{2, 3, 4}, size, [&](ferry::group<3> g) {
      const auto [x, y, z] = g.group_id();
      const size_t first = ((z * 3 + y) * 4 + x) * 30;
      g.parallel_for(ferry::extent{2, 5, 3}, [&](size_t k, size_t j, size_t i) {
        out[first + (k * 5 + j) * 3 + i] += first + k * 15 + j * 3 + i;
      });
    });
    REQUIRE(out == expected);
  }
}

TEST_CASE("parallel_reduce in one to three dimensions") {
  const size_t n = GENERATE(0, 1, 33, 257, 5000);
  const std::vector<u32> in = sample_values<u32>(n * 6, 1000);
  const u64 sum = std::accumulate(in.begin(), in.end(), u64{5});
  REQUIRE(ferry::parallel_reduce(in.size(), u64{5}, std::plus<>{}, [&](size_t i) { return in[i]; }) == sum);
  REQUIRE(ferry::parallel_reduce(ferry::extent{6, n}, u64{5}, std::plus<>{}, ferry::options{.group_size = 48},
                                 [&](size_t y, size_t x) { return in[y * n + x]; }) == sum);
  REQUIRE(ferry::parallel_reduce(ferry::extent{n, 2, 3}, u64{5}, std::plus<>{},
                                 [&](size_t z, size_t y, size_t x) { return in[z * 6 + y * 3 + x]; }) == sum);
}

TEST_CASE("parallel_reduce takes any trivially copyable type, and repeats bit for bit") {
  struct tally {
    explicit tally(u32 value) : least(value) { ++counts[value % 40]; }
    u32 least, counts[40]{};
  };
  const auto merge = [](tally a, const tally& b) {
    a.least = std::min(a.least, b.least);
    for (size_t i = 0; i < 40; ++i) a.counts[i] += b.counts[i];
    return a;
  };
  for (const size_t size : {0, 64}) {
    const tally all = ferry::parallel_reduce(400, tally(1000), merge, ferry::options{.group_size = size},
                                             [](size_t i) { return tally(i + 3); });
    REQUIRE((all.least == 3 && all.counts[0] == 11 && all.counts[39] == 10));
  }
  const auto sum = [] {
    return ferry::parallel_reduce(3000, 0.f, std::plus<>{}, [](size_t i) { return 1.f / static_cast<float>(i + 1); });
  };
  const float first = sum();
  REQUIRE((sum() == first && std::abs(first - 8.58375f) < 1e-3f));
}

TEST_CASE("a per_item carries values between captures that overlap") {
  for (const ferry::options& settings : group_sizes()) {
    std::vector<int> cells(64);
    std::iota(cells.begin(), cells.end(), 0);
    const std::span<const int> in = cells;
    const std::span<int> out = cells;
    ferry::parallel_groups(1, settings, [&](ferry::group<1> g) {
      ferry::per_item<int, 64> own;
      g.parallel_for(64, [&](size_t i) { own(i) = in[i]; });
      g.parallel_for(64, [&](size_t i) { out[63 - i] = own(i); });
    });
    REQUIRE(std::ranges::equal(cells, std::views::iota(0, 64) | std::views::reverse));
  }
}

TEST_CASE("an inner loop of constant length divides integers") {
  constexpr size_t length = 96;
  const std::vector<int> in = sample_values<int>(2 * length, 1000);
  const auto divisor = static_cast<unsigned>(in[0]) + 1;
  const auto term = [&](size_t i) { return in[i] % 17 + static_cast<int>(static_cast<unsigned>(in[i]) / divisor); };
  std::vector<int> sums(2), expected(2);
  ferry::parallel_groups(2, [&](ferry::group<1> g) {
    sums[g.group_id()] = g.reduce(length, 0, std::plus<>{}, [&](size_t i) { return term(g.group_id() * length + i); });
  });
  for (size_t i = 0; i < in.size(); ++i) expected[i / length] += term(i);
  REQUIRE(sums == expected);
}
