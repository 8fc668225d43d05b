// Persistent launches, the grid's collectives, and the mutex.
#include "test.hpp"

#include <algorithm>
#include <array>
#include <future>

namespace {
constexpr auto relaxed = std::memory_order_relaxed;

/// Passes each value to its neighbour `rounds` times, so that every round reads what other groups wrote.
std::vector<u32> rotated(ferry::queue& q, const ferry::options& settings, const std::vector<u32>& values,
                         size_t rounds) {
  const size_t n = values.size();
  std::vector<u32> both = values;
  both.resize(2 * n);
  ferry::persistent(q, settings, [&](ferry::grid g) {
    for (size_t round = 0; round < rounds; ++round)
      g.parallel_for(n, [&](size_t i) { both[(round + 1) % 2 * n + i] = both[round % 2 * n + (i + 1) % n]; });
  });
  const std::span last = std::span(both).subspan(rounds % 2 * n, n);
  return {last.begin(), last.end()};
}

std::vector<u32> rotated_on_host(std::vector<u32> values, size_t rounds) {
  std::ranges::rotate(values, values.begin() + static_cast<std::ptrdiff_t>(rounds % values.size()));
  return values;
}
} // namespace

TEST_CASE("grid::parallel_for shares out every index, and ends with a barrier") {
  for (const ferry::options& settings : group_sizes())
    for (const size_t n : {1, 5, 301}) {
      const auto values = sample_values<u32>(n);
      REQUIRE(rotated(ferry::default_queue(), settings, values, 9) == rotated_on_host(values, 9));
    }
}

TEST_CASE("a barrier orders the writes of a grid that fills the device", "[large]") {
  const auto values = sample_values<u32>(600'001);
  REQUIRE(rotated(ferry::default_queue(), {}, values, 40) == rotated_on_host(values, 40));
}

TEST_CASE("no item passes sync before all have come, and once runs once") {
  for (const ferry::options& settings : group_sizes()) {
    std::vector<u32> arrived(4), early(1);
    size_t items = 0, onces = 0;
    ferry::persistent(settings, [&](ferry::grid g) {
      for (u32& count : arrived) {
        std::atomic_ref(count).fetch_add(1, relaxed);
        g.sync();
        if (std::atomic_ref(count).load(relaxed) != g.size()) std::atomic_ref(early[0]).fetch_add(1, relaxed);
        g.once([&] {
          ++onces;
          items = g.size();
        });
      }
    });
    REQUIRE(early[0] == 0);
    REQUIRE(onces == arrived.size());
    REQUIRE(arrived == std::vector<u32>(4, static_cast<u32>(items)));
  }
}

TEST_CASE("any gives every item the same answer") {
  const std::vector<u32> votes{1, 0, 1, 1, 0, 0, 1};
  for (const ferry::options& settings : group_sizes()) {
    std::vector<u32> yes(votes.size());
    u32 items = 0;
    ferry::persistent(settings, [&](ferry::grid g) {
      if (g.global_id() == 0) items = static_cast<u32>(g.size());
      for (size_t round = 0; round < votes.size(); ++round)
        if (g.any(votes[round] != 0 && g.global_id() == (g.size() - 1) / (round + 1)))
          std::atomic_ref(yes[round]).fetch_add(1, relaxed);
    });
    REQUIRE(items != 0);
    for (size_t round = 0; round < votes.size(); ++round) REQUIRE(yes[round] == votes[round] * items);
  }
}

TEST_CASE("reduce gives every item the same answer") {
  const std::vector<u32> widths{0, 1, 70, 2, 400};
  for (const ferry::options& settings : group_sizes()) {
    std::vector<u32> right(widths.size());
    u32 items = 0;
    ferry::persistent(settings, [&](ferry::grid g) {
      if (g.global_id() == 0) items = static_cast<u32>(g.size());
      for (size_t round = 0; round < widths.size(); ++round) {
        const u64 n = widths[round];
        const u64 sum =
            g.reduce(ferry::extent{3, n}, u64{round}, std::plus<>{}, [](u64 y, u64 x) { return y * (x + 1); });
        if (sum == round + 3 * n * (n + 1) / 2) std::atomic_ref(right[round]).fetch_add(1, relaxed);
      }
    });
    REQUIRE(items != 0);
    REQUIRE(right == std::vector<u32>(widths.size(), items));
  }
}

TEST_CASE("occupancy counts groups without running the body") {
  ferry::buffer<u32> ran(1);
  const size_t groups = ferry::occupancy([&](ferry::grid) { std::atomic_ref(ran[0]).store(1, relaxed); });
  REQUIRE(groups >= 1);
  REQUIRE(groups <= ferry::detail::shape_for_persistent(ferry::default_queue(), {}).groups);
  REQUIRE(ran.to_vector()[0] == 0);
}

TEST_CASE("a thousand persistent launches in a row all finish", "[large]") {
  ferry::buffer<u32> count(1);
  for (int launch = 0; launch < 1000; ++launch) ferry::persistent([&](ferry::grid g) { g.once([&] { ++count[0]; }); });
  REQUIRE(count.to_vector()[0] == 1000);
}

TEST_CASE("two persistent kernels share a device", "[large]") {
  const auto values = sample_values<u32>(5000);
  const auto run = [&](size_t rounds) {
    ferry::queue own;
    size_t right = 0;
    for (int launch = 0; launch < 10; ++launch)
      right += rotated(own, {}, values, rounds) == rotated_on_host(values, rounds);
    return right;
  };
  auto other = std::async(std::launch::async, run, 21);
  REQUIRE(run(30) == 10);
  REQUIRE(other.get() == 10);
}

TEST_CASE("heavy use of registers and local memory lowers occupancy, and nothing else") {
  constexpr size_t live = 48;
  const auto stir = [](std::array<u64, live>& state) {
#pragma unroll
    for (size_t i = 0; i < live; ++i) state[i] = state[i] * 6364136223846793005U + state[(i + 7) % live] + i;
  };
  std::array<u64, live> expected{1};
  for (int round = 0; round < 3; ++round) stir(expected);

  const size_t bytes = std::min<size_t>(ferry::default_device().limits().local_memory, 48 << 10) * 3 / 4;
  const ferry::local<u32> tile(bytes / sizeof(u32));
  std::vector<u32> wrong(1);
  u64 seed = 1;
  size_t finished = 0;
  ferry::persistent({.group_size = 32}, [&](ferry::grid g) {
    std::array<u64, live> state{seed};
    for (size_t i = g.local_id(); i < tile.size(); i += g.group_size()) tile[i] = static_cast<u32>(g.group_id() + i);
    for (int round = 0; round < 3; ++round) {
      stir(state);
      g.sync();
    }
    const size_t far = tile.size() - 1 - g.local_id();
    bool right = tile[far] == g.group_id() + far;
#pragma unroll
    for (size_t i = 0; i < live; ++i) right &= state[i] == expected[i];
    if (!right) std::atomic_ref(wrong[0]).fetch_add(1, relaxed);
    g.once([&] { ++finished; });
  });
  REQUIRE(wrong[0] == 0);
  REQUIRE(finished == 1);
}

TEST_CASE("a failure in one item ends the whole grid") {
  for (const ferry::options& settings : group_sizes()) {
    ferry::buffer<u32> rounds(1);
    const auto run = [&](u32 failing_round) {
      ferry::persistent(settings, [&](ferry::grid g) {
        for (u32 round = 0; round < 6; ++round) {
          if (round == failing_round && g.global_id() == g.size() - 1)
            throw std::runtime_error("the last item gave up");
          g.once([&] { ++rounds[0]; });
        }
      });
    };
    require_words(message_of([&] { run(3); }), {"persistent.cpp"});
    const u32 before = rounds.to_vector()[0];
    REQUIRE(before <= 3);
    run(6);
    REQUIRE(rounds.to_vector()[0] == before + 6);
  }
}

// Oclgrind reports races on plain data under any lock, hence the relaxed loads and stores. They are not atomic
// increments: without the lock, updates would be lost.
TEST_CASE("a mutex admits one at a time when all items of a warp contend") {
  constexpr size_t groups = 4, turns = 3;
  for (const size_t width : {32, 64}) {
    ferry::buffer<ferry::mutex> lock(1);
    std::vector<u32> next(1), order(groups * width * turns);
    ferry::parallel_items(groups, width, [&](ferry::item<1> it) {
      for (size_t turn = 0; turn < turns; ++turn)
        lock[0].with_lock([&] {
          const u32 place = std::atomic_ref(next[0]).load(relaxed);
          std::atomic_ref(order[place]).store(static_cast<u32>(it.global_id() * turns + turn), relaxed);
          std::atomic_ref(next[0]).store(place + 1, relaxed);
        });
    });
    std::vector<u32> everyone(order.size());
    std::iota(everyone.begin(), everyone.end(), 0);
    std::ranges::sort(order);
    REQUIRE(order == everyone);
  }
}

TEST_CASE("a mutex works between the barriers of a persistent kernel") {
  for (const size_t width : {32, 64}) {
    ferry::buffer<ferry::mutex> lock(1);
    std::vector<u32> count(1);
    size_t contenders = 0;
    ferry::persistent({.group_size = width}, [&](ferry::grid g) {
      const size_t some = std::min<size_t>(g.size(), 256);
      for (int round = 0; round < 2; ++round) {
        if (g.global_id() < some)
          lock[0].with_lock(
              [&] { std::atomic_ref(count[0]).store(std::atomic_ref(count[0]).load(relaxed) + 1, relaxed); });
        g.once([&] { contenders += some; });
      }
    });
    REQUIRE(contenders >= 2 * width);
    REQUIRE(count[0] == contenders);
  }
}
