// The sizes and options of flat launches, and their failures.
#include "test.hpp"

#include <cassert>

using namespace std::chrono_literals;

TEST_CASE("every index runs once, whatever the size") {
  const auto [z, y, x] =
      GENERATE(table<size_t, size_t, size_t>({{1, 1, 1}, {0, 5, 5}, {3, 0, 1}, {2, 37, 1}, {3, 5, 67}}));
  std::vector<int> flat(z * y * x + 1), square = flat, cube = flat, expected(z * y * x, 1);
  expected.push_back(0);
  ferry::parallel_for(z * y * x, [&](size_t i) { ++flat[i]; });
  ferry::parallel_for(ferry::extent{z * y, int(x)}, [&, x = x](size_t j, size_t i) { ++square[j * x + i]; });
  ferry::parallel_for(ferry::extent{z, y, x}, ferry::options{.group_size = ferry::extent{2, 2, 4}},
                      [&, x = x, y = y](size_t k, size_t j, size_t i) { ++cube[(k * y + j) * x + i]; });
  REQUIRE((flat == expected && square == expected && cube == expected));
}

TEST_CASE("a group size with more axes than the launch runs each index once") {
  std::vector<int> line(50), square(50);
  const ferry::options cube{.group_size = ferry::extent{2, 2, 4}};
  ferry::parallel_for(50, cube, [&](size_t i) { ++std::atomic_ref(line[i]); });
  ferry::parallel_for(ferry::extent{5, 10}, cube, [&](size_t y, size_t x) { ++std::atomic_ref(square[y * 10 + x]); });
  REQUIRE((line == std::vector(50, 1) && square == line));
}

TEST_CASE("sizes past 2^32, and more rows than a GPU's grid has", "[large]") {
  constexpr size_t n = (size_t{1} << 32) + 5, rows = 200000;
  std::vector<size_t> seen(5);
  ferry::parallel_for(n, [&](size_t i) {
    if (i % (1U << 30) == 4) seen[i >> 30] = i;
  });
  REQUIRE(seen == std::vector<size_t>{4, (1UL << 30) + 4, (2UL << 30) + 4, (3UL << 30) + 4, n - 1});

  std::vector<size_t> out(rows * 2), expected(rows * 2);
  std::iota(expected.begin(), expected.end(), 0);
  ferry::parallel_for(ferry::extent{rows, 2}, ferry::options{.group_size = 2},
                      [&](size_t y, size_t x) { out[y * 2 + x] = y * 2 + x; });
  REQUIRE(out == expected);
}

TEST_CASE("a time slice cuts a launch into pieces with the same result") {
  const size_t rows = 40 * ferry::default_device().limits().compute_units;
  std::vector<int> out(rows * 9);
  const size_t before = ferry::detail::current_statistics().pieces_enqueued;
  ferry::parallel_for(ferry::extent{rows, 9}, ferry::options{.group_size = 2, .time_slice = 1us},
                      [&](size_t y, size_t x) { ++out[y * 9 + x]; });
  REQUIRE(ferry::detail::current_statistics().pieces_enqueued > before + 2);
  REQUIRE(out == std::vector(out.size(), 1));
}

TEST_CASE("a negative size, or too large a group, is an error with the numbers") {
  std::vector<int> out(1);
  const auto body = [&](size_t i) { out[i] = 1; };
  require_words(message_of([&] { ferry::parallel_for(-3, body); }), {"negative", "-3"});
  const std::string message = message_of([&] { ferry::parallel_for(1, ferry::options{.group_size = 100000}, body); });
  require_words(message, {"100000", "limit is ", "launches.cpp"});
  REQUIRE(out[0] == 0);
}

TEST_CASE("on_device guards host-only code") {
  std::string log;
  const auto where = [&] {
    if (ferry::on_device()) return 1;
    log += "host";
    return 2;
  };
  std::vector<int> out(1);
  ferry::parallel_for(1, [&](size_t i) { out[i] = where(); });
  REQUIRE((out[0] == 1 && log.empty() && where() == 2));
}

TEST_CASE("a throw, an assertion or at() is an error with the message, the line and the item") {
  std::vector<int> values(10);
  const std::string line = "launches.cpp:" + std::to_string(__LINE__ + 3);
  const auto throws = [] {
    ferry::parallel_for(100, [](size_t i) {
      if (i == 42) throw std::domain_error("no such cell");
    });
  };
  require_words(message_of(throws), {line, "std::domain_error", "no such cell", "item 42"});
  require_words(message_of([&] { ferry::parallel_for(11, [&](size_t i) { values.at(i) = 1; }); }),
                {"std::out_of_range", "item 10"});
  require_words(
      message_of([&] { ferry::parallel_for(ferry::extent{3, 3}, [](size_t y, size_t x) { assert(y * x != 4); }); }),
      {"y * x != 4", "x=2 y=2"});
  require_host_answers([](u64 x) { return x / 3; });
}

TEST_CASE("a failure never hangs a barrier") {
  for (const size_t culprit : {0, 37, 1000}) {
    std::vector<int> out(64);
    ferry::local<int> tile(32);
    const std::string items = message_of([&] {
      ferry::parallel_items(2, 32, [&](ferry::item<1> it) {
        for (int round = 0; round < 3; ++round) {
          tile[it.local_id()] = round + static_cast<int>(it.local_id());
          it.barrier();
          if (round == 1 && it.global_id() == culprit) throw std::runtime_error("stop");
          out[it.global_id()] += tile[31 - it.local_id()] + it.sub_group().any(false);
          it.barrier();
        }
      });
    });
    require_words(items, {culprit < 64 ? "item " + std::to_string(culprit) : "no error"});
    if (culprit >= 64) REQUIRE((out[0] == 96 && out[63] == 3));

    for (const ferry::options& size : group_sizes()) {
      const std::string groups = message_of([&] {
        ferry::parallel_groups(2, size, [&](ferry::group<1> g) {
          out[g.group_id()] = g.reduce(32, 0, std::plus<>{}, [&](size_t i) {
            if (g.group_id() * 32 + i == culprit) throw std::runtime_error("stop");
            return 1;
          });
        });
      });
      require_words(groups, {culprit < 64 ? "group " + std::to_string(culprit / 32) : "no error"});
      if (culprit >= 64) REQUIRE((out[0] == 32 && out[1] == 32));
    }
  }
}
