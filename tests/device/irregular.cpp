// The worklist, repeat and the task pool.
#include "test.hpp"

#include <algorithm>

using namespace std::chrono_literals;
using ferry::round_mode;

namespace {
constexpr auto relaxed = std::memory_order_relaxed;
constexpr round_mode all_modes[] = {round_mode::persistent, round_mode::launches, round_mode::fastest};

/// Walks a tree in which node `v` has children `fan * v + 1` to `fan * v + fan`, and counts the visits to each node.
struct tree_walk {
  std::span<u32> visits;
  u32 fan;

  template <class Add> void visit(u32 node, Add add) const {
    std::atomic_ref(visits[node]).fetch_add(1, relaxed);
    for (u64 child = u64{fan} * node + 1; child <= u64{fan} * node + fan && child < visits.size(); ++child)
      add(static_cast<u32>(child));
  }
  void operator()(u32 node, ferry::worklist<u32>::sink next) const {
    visit(node, [&](u32 child) { next.push(child); });
  }
  void operator()(u32 node, ferry::task_pool<u32>::context pool) const {
    visit(node, [&](u32 child) { pool.spawn(child); });
  }
};

bool all_once(const std::vector<u32>& visits) {
  return std::ranges::all_of(visits, [](u32 count) { return count == 1; });
}

std::vector<u32> sorted(std::vector<u32> values) {
  std::ranges::sort(values);
  return values;
}

void step_in_kernel(ferry::worklist<u32>& list, const ferry::options& settings, int rounds, tree_walk walk) {
  ferry::persistent(settings, [&](ferry::grid g) {
    auto cursor = list.open(g);
    for (int round = 0; round < rounds; ++round) cursor.step(walk);
  });
}
} // namespace

TEST_CASE("a worklist that is exactly large enough visits every value once") {
  for (ferry::options settings : group_sizes())
    for (const round_mode mode : all_modes)
      for (const auto slice : {0us, 1us}) {
        settings.time_slice = slice;
        std::vector<u32> visits(255);
        ferry::worklist<u32> list(128);
        list.assign({0});
        REQUIRE(list.drain(settings, mode, tree_walk{visits, 2}) == 8);
        REQUIRE(all_once(visits));
        REQUIRE(list.empty());
        REQUIRE(list.drain(settings, mode, tree_walk{visits, 2}) == 0);
      }
}

TEST_CASE("a worklist takes pushes from a whole device", "[large]") {
  for (const round_mode mode : all_modes) {
    std::vector<u32> visits(1'000'000);
    ferry::worklist<u32> list(visits.size());
    list.assign({0});
    REQUIRE(list.drain({}, mode, tree_walk{visits, 3}) == 14);
    REQUIRE(all_once(visits));
  }
}

TEST_CASE("launches of either kind go on where the last one left a worklist") {
  for (const ferry::options& settings : group_sizes()) {
    std::vector<u32> visits(255);
    const tree_walk walk{visits, 2};
    ferry::worklist<u32> list(128);
    list.assign({0});
    step_in_kernel(list, settings, 2, walk);
    REQUIRE(sorted(list.to_vector()) == std::vector<u32>{3, 4, 5, 6});
    REQUIRE(list.step(walk) == 8);
    step_in_kernel(list, settings, 1, walk);
    REQUIRE(list.size() == 16);
    step_in_kernel(list, settings, 7, walk);
    REQUIRE(list.step(walk) == 0);
    REQUIRE(all_once(visits));
  }
}

TEST_CASE("a worklist's overflow is an error until the list is filled anew") {
  std::vector<u32> visits(255);
  const tree_walk walk{visits, 2};
  ferry::worklist<u32> list(127);
  for (const round_mode mode : all_modes) {
    list.assign({0});
    require_words(message_of([&] { list.drain({}, mode, walk); }), {"worklist overflowed"});
    require_words(message_of([&] { list.size(); }), {"worklist overflowed"});
    require_words(message_of([&] { step_in_kernel(list, {}, 1, walk); }), {"worklist overflowed"});
  }
  for (const ferry::options& settings : group_sizes()) {
    list.assign({0});
    require_words(message_of([&] { step_in_kernel(list, settings, 8, walk); }), {"worklist overflowed"});
  }
  require_words(message_of([&] { list.assign(visits); }), {"worklist overflowed"});
  list.assign({1});
  REQUIRE(list.drain(walk) == 7);
  list.assign({1});
  list.clear();
  REQUIRE(list.empty());
}

TEST_CASE("repeat runs the same rounds in every mode") {
  // Enough rounds for `fastest` to change modes several times within a call.
  constexpr size_t n = 75;
  for (ferry::options settings : group_sizes())
    for (const round_mode mode : all_modes) {
      if (settings.group_size.x == 7) settings.time_slice = 1us;
      std::vector<u32> reached(2 * n);
      reached[0] = 1;
      const size_t rounds = ferry::repeat(n, settings, mode, [&](size_t i, size_t round) {
        const u32* from = &reached[round % 2 * n];
        const u32 value = from[i] != 0 || i == 0 || from[i - 1] == 0 ? from[i] : static_cast<u32>(round + 2);
        reached[(round + 1) % 2 * n + i] = value;
        return value != from[i];
      });
      REQUIRE(rounds == n);
      for (size_t i = 0; i < 2 * n; ++i) REQUIRE(reached[i] == i % n + 1);
    }
}

TEST_CASE("one index of repeat may update a captured variable") {
  for (const round_mode mode : all_modes) {
    size_t rounds = 0;
    ferry::repeat(64, {}, mode, [&](size_t i, size_t round) {
      if (i == 0) ++rounds;
      return round < 9;
    });
    REQUIRE(rounds == 10);
  }
}

TEST_CASE("repeat takes a body without the round, and an empty size") {
  std::vector<u32> left{3, 0, 5};
  const auto count_down = [&](size_t i) {
    if (left[i] == 0) return false;
    --left[i];
    return true;
  };
  for (const round_mode mode : all_modes) REQUIRE(ferry::repeat(0, {}, mode, count_down) == 1);
  REQUIRE(ferry::repeat(left.size(), count_down) == 6);
  REQUIRE(left == std::vector<u32>(3));
}

TEST_CASE("trials settle on the faster mode, and ignore builds") {
  const ferry::device on = ferry::default_device();
  for (const round_mode faster : {round_mode::persistent, round_mode::launches}) {
    ferry::detail::round_trials<void> trials;
    for (int call = 0; call < 12; ++call) {
      const round_mode mode = trials.next(on).mode;
      const bool built = call >= 2 && call < 8;
      trials.record(on, mode, (mode == faster) != (built || call < 2) ? 1.0 : 2.0, built);
    }
    REQUIRE(trials.next(on).mode == faster);
    REQUIRE(trials.next(on).most_rounds == ferry::detail::unlimited_steps);
  }
}

TEST_CASE("the budget of steps follows the time slice") {
  const auto settled = [](std::chrono::microseconds slice, std::chrono::microseconds fixed,
                          std::chrono::microseconds step, std::chrono::microseconds hold_up = {}) {
    ferry::detail::slice_budget budget(ferry::default_queue(), {.time_slice = slice});
    budget.adapt(2s);
    budget.adapt(fixed + hold_up + step);
    for (int launch = 0; launch < 30; ++launch) budget.adapt(fixed + budget.steps() * step);
    return budget.steps();
  };
  REQUIRE(settled(10'500us, 0us, 1ms) == 10);
  REQUIRE(settled(100ms, 0us, 300ms) == 1);
  REQUIRE(settled(1ms, 5ms, 10us) > 1000);
  REQUIRE(settled(1050us, 0us, 100us, 50ms) == 10);
  REQUIRE(settled(0us, 0us, 1ms) == ferry::detail::unlimited_steps);
}

TEST_CASE("a task pool runs every task once, with or without time slices") {
  for (ferry::options settings : group_sizes())
    for (const u32 fan : {1, 2, 400})
      for (const auto slice : {0us, 1us}) {
        settings.time_slice = slice;
        std::vector<u32> visits(fan == 1 ? 20 : 450);
        ferry::task_pool<u32> pool(visits.size());
        pool.push(0);
        const ferry::task_statistics statistics = pool.run(settings, tree_walk{visits, fan});
        REQUIRE(all_once(visits));
        REQUIRE(pool.empty());
        if (fan == 1) REQUIRE((statistics.launches > 1) == (slice != 0us));
      }
}

TEST_CASE("a task pool keeps a whole device busy", "[large]") {
  for (const auto slice : {0us, 2000us})
    for (const u32 fan : {2, 1000}) {
      std::vector<u32> visits(1'000'000);
      ferry::task_pool<u32> pool(visits.size());
      pool.push(0);
      pool.run({.time_slice = slice}, tree_walk{visits, fan});
      REQUIRE(all_once(visits));
    }
}

TEST_CASE("an idle group steals from a busy one") {
  // The poller is always its group's newest task, so only a thief can get at the setter beneath it.
  enum class job : u32 { root, setter, poller };
  std::vector<u32> flag(1), groups(1);
  ferry::task_pool<job> pool(4);
  pool.push(job::root);
  const auto statistics = pool.run({.group_size = 1, .time_slice = 0us}, [&](job task, auto context) {
    if (task == job::root) {
      groups[0] = static_cast<u32>(context.group_count());
      context.spawn(job::setter);
      context.spawn(job::poller);
    } else if (task == job::setter) {
      std::atomic_ref(flag[0]).store(1, relaxed);
    } else if (context.group_count() > 1 && std::atomic_ref(flag[0]).load(relaxed) == 0) {
      context.spawn(job::poller);
    }
  });
  REQUIRE(flag[0] == 1);
  REQUIRE((statistics.steals > 0) == (groups[0] > 1));
}

TEST_CASE("a task pool's overflow is an error, and leaves it usable") {
  std::vector<u32> visits(5000);
  ferry::task_pool<u32> pool(10);
  for (const ferry::options& settings : group_sizes()) {
    pool.push(0);
    require_words(message_of([&] { pool.run(settings, tree_walk{visits, 5000}); }), {"task pool overflowed"});
    REQUIRE(pool.empty());
  }
  require_words(message_of([&] { pool.push_range(visits); }), {"task pool overflowed"});

  visits.assign(7, 0);
  pool.push_range(std::vector<u32>{1, 2});
  pool.run(tree_walk{visits, 2});
  REQUIRE(visits == std::vector<u32>{0, 1, 1, 1, 1, 1, 1});
}

TEST_CASE("a task that fails ends the pool") {
  struct interval {
    u64 first, count;
  };
  ferry::task_pool<interval> pool(1000);
  const auto sum_below = [&](const ferry::options& settings, u64 count) {
    std::vector<u32> sum(1);
    pool.push({0, count});
    pool.run(settings, [&](interval task, auto context) {
      if (task.first == 150) throw std::runtime_error("unlucky");
      if (task.count == 1) {
        std::atomic_ref(sum[0]).fetch_add(static_cast<u32>(task.first), relaxed);
        return;
      }
      context.spawn({task.first, task.count / 2});
      context.spawn({task.first + task.count / 2, task.count - task.count / 2});
    });
    return sum[0];
  };
  for (const ferry::options& settings : group_sizes()) {
    require_words(message_of([&] { sum_below(settings, 200); }), {"irregular.cpp"});
    REQUIRE(sum_below(settings, 100) == 4950);
  }
}
