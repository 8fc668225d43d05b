// A replay of a past launch is not planned again, and still sees all that has changed. Trials come between replays.
#include "test.hpp"

#include <ferry/runtime/launch/replay.hpp>

#include <memory>

namespace {

using ferry::detail::current_statistics;
using ferry::detail::launch_history;
using numbers = std::vector<u32>;

/// Keeps the closure at one address, as in a loop.
template <class Launch> [[gnu::noinline]] void run(int times, const Launch& launch) {
  for (volatile int i = 0; i < times; i = i + 1) launch();
}

/// Launches three times, and returns how many of them were planned.
size_t planned_of_three(const auto& launch) {
  const size_t before = current_statistics().launches_planned;
  run(3, launch);
  return current_statistics().launches_planned - before;
}

u32 global_step = 0;

[[gnu::noinline]] void add_down_from(u32 step, u32* sum) {
  for (int pass = 0; pass < 2; ++pass) {
    ferry::parallel_for(1, [=](size_t) { *sum += step; });
    if (pass == 0 && step > 1) add_down_from(step - 1, sum);
  }
}

} // namespace

TEST_CASE("a replay reads each captured number again", "[counts]") {
  ferry::buffer<double> reals(1);
  ferry::buffer<u64> sums(4);
  char narrow = 0;
  short half = 0;
  float real = 0;
  u64 wide = 0;
  const auto launch = [&] {
    ++narrow;
    half += 300;
    real += 0.5F;
    wide += u64{1} << 40;
    global_step += 70000;
    ferry::parallel_for(1, [&, narrow](size_t) {
      sums[0] += narrow;
      sums[1] += half;
      sums[2] += wide;
      sums[3] += global_step;
      reals[0] += real;
    });
  };
  REQUIRE(planned_of_three(launch) == 1);
  REQUIRE(sums.to_vector() == std::vector<u64>{6, 1800, u64{6} << 40, 420000});
  REQUIRE(reals.to_vector()[0] == 3);
}

TEST_CASE("buffers that alternate need a plan for each order") {
  ferry::buffer<u32> from(numbers{1, 2}), to(2);
  const auto step = [&] {
    ferry::parallel_for(2, [&](size_t i) { to[i] = 2 * from[i]; });
    std::swap(from, to);
  };
  REQUIRE(planned_of_three(step) == 2);
  REQUIRE(planned_of_three(step) == 0);
  REQUIRE(from.to_vector() == numbers{64, 128});
}

TEST_CASE("a replay takes another size, but not another group size", "[counts]") {
  ferry::buffer<u32> cells(6);
  size_t groups = 1, items = 2;
  const auto launch = [&] {
    ferry::parallel_items(groups, items, [&](ferry::item<1> it) { ++cells[it.global_id()]; });
  };
  REQUIRE(planned_of_three(launch) == 1);
  groups = 2;
  REQUIRE(planned_of_three(launch) == 0);
  items = 3;
  REQUIRE(planned_of_three(launch) == 1);
  REQUIRE(cells.to_vector() == numbers{9, 9, 6, 6, 3, 3});
}

TEST_CASE("a replay at another size keeps to that size, whatever its variant has assumed") {
  constexpr size_t most = 600;
  ferry::buffer<u32> cells(most), sheet(most);
  numbers expected(most), expected_sheet(most);
  size_t size = 0;
  const auto launch = [&] {
    ferry::parallel_for(size, {.group_size = 8}, [&](size_t i) { ++cells[i]; });
    ferry::parallel_for(ferry::extent(size / 30 + 1, size % 29), [&](size_t y, size_t x) { ++sheet[y * 29 + x]; });
  };
  // Whole groups come first, so that a variant can leave out the test of the index.
  for (const size_t next : {64, 64, 128, 61, 512, 1, 599, 64}) {
    size = next;
    run(1, launch);
    for (size_t i = 0; i < size; ++i) ++expected[i];
    for (size_t y = 0; y < size / 30 + 1; ++y)
      for (size_t x = 0; x < size % 29; ++x) ++expected_sheet[y * 29 + x];
  }
  REQUIRE(cells.to_vector() == expected);
  REQUIRE(sheet.to_vector() == expected_sheet);
}

TEST_CASE("a replay takes new local arrays of the same sizes, and knows which are copies", "[counts]") {
  ferry::buffer<u64> found(1);
  size_t size = 4;
  bool are_copies = false;
  const auto launch = [&] {
    const ferry::local<u32> first(size), second = are_copies ? first : ferry::local<u32>(size);
    ferry::parallel_items(1, 1, [&](ferry::item<1> it) {
      first[first.size() - 1] = 1;
      it.barrier();
      second[second.size() - 1] = 2;
      it.barrier();
      found[0] = first[first.size() - 1];
    });
  };
  REQUIRE((planned_of_three(launch) == 1 && found.to_vector()[0] == 1));
  are_copies = true;
  REQUIRE((planned_of_three(launch) == 1 && found.to_vector()[0] == 2));
  are_copies = false;
  size = 400;
  REQUIRE((planned_of_three(launch) == 1 && found.to_vector()[0] == 1));
}

TEST_CASE("a launch in slices is planned each time", "[counts]") {
  ferry::buffer<u32> cells(5000);
  ferry::options settings{.group_size = 1};
  const auto launch = [&] { ferry::parallel_for(cells.size(), settings, [&](size_t i) { ++cells[i]; }); };
  REQUIRE(planned_of_three(launch) == 1);
  settings.time_slice = std::chrono::milliseconds(1);
  REQUIRE(planned_of_three(launch) == 3);
  REQUIRE(cells.to_vector() == numbers(cells.size(), 6));
}

TEST_CASE("each level of a recursion has its own closure") {
  ferry::buffer<u32> sum(1);
  add_down_from(4, sum.data());
  REQUIRE(sum.to_vector()[0] == 2 * (4 + 3 + 2 + 1));
}

TEST_CASE("a span that moves, grows into another capture, or leaves the device") {
  ferry::buffer<u32> cells(4);
  numbers on_host(2);
  std::span<u32> first = cells.subspan(0, 2);
  const std::span<u32> second = cells.subspan(2, 2);
  const auto launch = [&] {
    ferry::parallel_for(1, [first, second](size_t) {
      second[0] = 1;
      first.back() += 10;
      second[1] += second[0];
    });
  };
  REQUIRE(planned_of_three(launch) == 1);
  REQUIRE(cells.to_vector() == numbers{0, 30, 1, 3});
  first = cells.subspan(0, 3);
  REQUIRE(planned_of_three(launch) == 1);
  REQUIRE(cells.to_vector() == numbers{0, 30, 11, 36});
  first = cells.subspan(1, 1);
  REQUIRE(planned_of_three(launch) == 1);
  REQUIRE(cells.to_vector() == numbers{0, 60, 1, 39});
  first = on_host;
  REQUIRE(planned_of_three(launch) == 3);
  REQUIRE(on_host == numbers{0, 30});
  first = {first.data(), 1};
  REQUIRE(planned_of_three(launch) == 3);
  REQUIRE(on_host == numbers{30, 30});
}

TEST_CASE("a new buffer is not taken for the one that had its address") {
  std::optional<ferry::buffer<u32>> cells;
  u32* start = nullptr;
  const auto launch = [&] { ferry::parallel_for(2, [&](size_t i) { ++start[i]; }); };
  for (u32 round = 0; round < launch_history::most_launches; ++round) {
    cells.reset();
    start = cells.emplace(numbers(2, round)).data();
    REQUIRE(planned_of_three(launch) == 1);
    REQUIRE(cells->to_vector() == numbers(2, round + 3));
  }
  cells.reset();
  require_words(message_of([&] { run(1, launch); }), {"'start'", "unknown extent"});
}

TEST_CASE("other buffers may come and go") {
  ferry::buffer<u32> cells(2);
  REQUIRE(planned_of_three([&] {
            const ferry::buffer<char> other(100);
            ferry::parallel_for(2, [&](size_t i) { ++cells[i]; });
          }) == 1);
  REQUIRE(cells.to_vector() == numbers{3, 3});
}

TEST_CASE("local memory may change its size", "[counts]") {
  ferry::buffer<u32> out(1);
  ferry::local<u32> first(2), second(2);
  const auto launch = [&] {
    ferry::parallel_items(1, 1, [&](ferry::item<1> it) {
      second[it.local_id()] = 1;
      for (size_t i = 0; i < first.size(); ++i) first[i] = 100;
      it.barrier();
      out[it.global_id()] += second[0] + first[first.size() - 1];
    });
  };
  REQUIRE(planned_of_three(launch) == 1);
  first = ferry::local<u32>(500);
  REQUIRE(planned_of_three(launch) == 1);
  REQUIRE(out.to_vector()[0] == 606);
}

TEST_CASE("an object may change its class at one address") {
  struct rule {
    virtual ~rule() = default;
    virtual u32 step() const { return 1; }
  };
  struct leap : rule {
    u32 length = 100;
    u32 step() const override { return length; }
  };
  alignas(leap) std::byte place[sizeof(leap)];
  const rule* current = new (place) rule;
  ferry::buffer<u32> out(1);
  const auto launch = [&] { ferry::parallel_for(1, [&out, &chosen = *current](size_t) { out[0] += chosen.step(); }); };
  REQUIRE(planned_of_three(launch) == 1);
  current = new (place) leap;
  REQUIRE(planned_of_three(launch) == 1);
  REQUIRE(out.to_vector()[0] == 303);
}

TEST_CASE("numbers and pointers that lie in a buffer are read anew") {
  struct view {
    u32* target;
    u32 step;
  };
  ferry::buffer<u32> cells(2);
  ferry::buffer<view> views(1);
  const view& only = *views.data();
  const auto launch = [&] { ferry::parallel_for(1, [&](size_t) { *only.target += only.step; }); };
  for (u32 i = 0; i < 2; ++i) {
    ferry::copy(std::vector<view>{{cells.data() + i, i + 1}}, views);
    REQUIRE(planned_of_three(launch) == 3);
  }
  REQUIRE(cells.to_vector() == numbers{3, 6});

  u32* const first = cells.data();
  const auto add_step = [&] { ferry::parallel_for(1, [first, &only](size_t) { *first += only.step; }); };
  const auto copy_target = [&] { ferry::parallel_for(1, [first, &only](size_t) { *first = *only.target; }); };
  run(3, add_step);
  run(3, copy_target);
  ferry::copy(std::vector<view>{{first, 50}}, views);
  run(1, add_step);
  run(1, copy_target);
  REQUIRE(cells.to_vector() == numbers{56, 6});
}

TEST_CASE("each marked value keeps its own variant") {
  ferry::buffer<u32> out(1);
  ferry::specialised<u32> by = 7;
  const auto launch = [&] { ferry::parallel_for(1, [&](size_t) { out[0] += 1000 / by; }); };
  REQUIRE(planned_of_three(launch) == 1);
  by = 10;
  REQUIRE(planned_of_three(launch) == 1);
  by = 7;
  REQUIRE(planned_of_three(launch) == 0);
  REQUIRE(out.to_vector()[0] == 6 * 142 + 3 * 100);
}

TEST_CASE("replays make a kernel hot, and leave its variant when a value changes", "[large]") {
  ferry::buffer<u32> out(size_t{1} << 20);
  size_t size = out.size();
  u32 by = 7;
  // With a group size, no device takes the coarse form, which is hot sooner.
  const auto launch = [&] { ferry::parallel_for(size, {.group_size = 256}, [&](size_t i) { out[i] += 1000 / by; }); };
  const size_t before = current_statistics().programs();
  REQUIRE(planned_of_three(launch) == 3);
  // The fourth launch asks for the variant, and none is a replay until that is built.
  launch();
  ferry::detail::finish_builds();
  REQUIRE(planned_of_three(launch) == 1);
  REQUIRE(current_statistics().programs() == before + 2);
  // A small launch takes the variant that is there.
  size = 16384;
  REQUIRE(planned_of_three(launch) == 1);
  by = 10;
  REQUIRE(planned_of_three(launch) == 1);
  size = out.size();
  launch();
  ferry::detail::finish_builds();
  REQUIRE(planned_of_three(launch) == 1);
  // The new variant does not know the value, so its replays take any.
  by = 20;
  REQUIRE(planned_of_three(launch) == 0);
  const numbers found = out.to_vector();
  REQUIRE(found.front() == 10 * 142 + 7 * 100 + 3 * 50);
  REQUIRE(found.back() == 7 * 142 + 4 * 100 + 3 * 50);
}

TEST_CASE("a replay's failure reaches its own queue", "[counts]") {
  ferry::buffer<u32> cells(2);
  const std::span<u32> all = cells;
  size_t index = 0;
  for (int round = 0; round < 2; ++round) {
    ferry::queue q;
    const auto launch = [&] {
      ferry::parallel_for(q, 1, [&](size_t) {
        if (index >= all.size()) throw std::out_of_range("beyond");
        ++all[index];
      });
    };
    index = 0;
    REQUIRE(planned_of_three(launch) == 1);
    q.wait();
    index = 2;
    REQUIRE(planned_of_three(launch) == 0);
    REQUIRE_THROWS_AS(q.wait(), ferry::error);
  }
  REQUIRE(cells.to_vector() == numbers{6, 0});
}

TEST_CASE("replays on two queues keep their order") {
  ferry::queue first, second;
  ferry::buffer<u32> cells(1000);
  u32 expected = 0;
  const auto both = [&] {
    ferry::parallel_for(first, cells.size(), [&](size_t i) { cells[i] += 1; });
    ferry::parallel_for(second, cells.size(), [&](size_t i) { cells[i] *= 3; });
    expected = (expected + 1) * 3;
  };
  REQUIRE(planned_of_three(both) == 2);
  run(20, both);
  REQUIRE(cells.to_vector() == numbers(cells.size(), expected));
}

TEST_CASE("a full history makes way for a launch that is made again and again") {
  ferry::buffer<u32> cells(launch_history::most_launches + 1);
  u32* cell = cells.data();
  const auto launch = [&] { ferry::parallel_for(1, [cell](size_t) { ++*cell; }); };
  for (; cell != cells.end() - 1; ++cell) REQUIRE(planned_of_three(launch) == 1);
  constexpr int rounds = (launch_history::most_misses + launch_history::longest_rest) / 3 + 1;
  for (int round = 0; round < rounds; ++round) planned_of_three(launch);
  REQUIRE(planned_of_three(launch) == 0);
  numbers expected(cells.size(), 3);
  expected.back() += 3 * rounds;
  REQUIRE(cells.to_vector() == expected);
}

TEST_CASE("replays begin as soon as the variant is built, however long that took", "[large][counts]") {
  ferry::buffer<u32> cells(size_t{1} << 18);
  const auto launch = [&] { ferry::parallel_for(cells.size(), [&](size_t at) { ++cells[at]; }); };
  constexpr int waiting = 2 * launch_history::most_misses;
  ferry::detail::pause_builds(true);
  run(waiting, launch);
  ferry::detail::pause_builds(false);
  ferry::detail::finish_builds();
  CHECK(planned_of_three(launch) <= 1);
  REQUIRE(cells.to_vector() == numbers(cells.size(), waiting + 3));
}

TEST_CASE("each launch runs once and in order, during a contest and after it", "[large][counts]") {
  // No group size divides it.
  constexpr size_t size = (size_t{1} << 18) + 77;
  ferry::buffer<u32> cells(size + 1), copy(size + 1);
  u32 expected = 0, step = 0;
  const auto launch_some = [&] {
    for (int i = 0; i < 50; ++i) {
      // Too large to become a constant.
      const u32 added = ++step | 1U << 31;
      ferry::parallel_for(size, [&](size_t at) { cells[at] = cells[at] * 3 + added; });
      expected = expected * 3 + added;
      if (i % 8 == 0) {
        ferry::copy(cells, copy);
        ferry::copy(copy, cells);
      }
    }
    ferry::default_queue().wait();
    ferry::detail::finish_builds();
  };
  const size_t before = current_statistics().contests_ended;
  while (current_statistics().contests_ended == before) {
    REQUIRE(step < 100000);
    launch_some();
  }
  launch_some();
  const size_t planned = current_statistics().launches_planned;
  launch_some();
  CHECK(current_statistics().launches_planned == planned);
  const std::vector<u32> found = cells.to_vector();
  REQUIRE(std::ranges::count(found, expected) == size);
  REQUIRE(found.back() == 0);
}

TEST_CASE("a persistent launch is a replay, with a cleared state of its own", "[counts][large]") {
  constexpr u32 launches = 1000;
  ferry::buffer<u32> votes(1);
  const size_t before = current_statistics().launches_planned;
  run(launches, [&] {
    ferry::persistent({.group_size = 1}, [&](ferry::grid g) {
      const bool first = g.any(votes[0] % 2 == 0), second = g.any(false);
      if (g.global_id() == 0) votes[0] += first && !second ? 1 : !first && !second ? 3 : 0;
    });
    // Launches are planned while their variant is being built.
    ferry::detail::finish_builds();
  });
  REQUIRE(votes.to_vector()[0] == 2 * launches);
  CHECK(current_statistics().launches_planned - before < launches / 2);
}
