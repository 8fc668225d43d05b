// Explicit work-items: ids, local memory, barriers and sub-groups.
#include "test.hpp"

TEST_CASE("ids in three dimensions, with a barrier that only some groups reach") {
  const auto [z, y, x] = GENERATE(table<size_t, size_t, size_t>({{2, 3, 4}, {1, 1, 1}, {2, 3, 1}, {3, 1, 1}}));
  std::vector<size_t> out(2 * z * 3 * y * 2 * x), expected(out.size());
  std::iota(expected.begin(), expected.end(), 1);
  ferry::parallel_items(ferry::extent{2, 3, 2}, ferry::extent{z, y, x}, [&](ferry::item<3> it) {
    const ferry::coordinates size = it.group_size(), groups = it.group_count(), at = it.global_id();
    const size_t index = (at.z * groups.y * size.y + at.y) * groups.x * size.x + at.x;
    for (size_t round = 0; round < 3; ++round) {
      it.barrier();
      if (round == it.group_id().y) break;
    }
    out[index] += index + (at.y == it.group_id().y * size.y + it.local_id().y);
  });
  REQUIRE(out == expected);
}

TEST_CASE("each local array is apart from the others, and aligned for its type") {
  struct alignas(256) wide {
    int value;
  };
  const ferry::local<char> bytes(35);
  const ferry::local<wide> wides(32);
  std::vector<int> out(64);
  ferry::parallel_items(2, 32, [&, same = bytes](ferry::item<1> it) {
    const size_t me = it.local_id();
    bytes[me] = static_cast<char>(me);
    wides[me].value = static_cast<int>(100 * it.group_id() + reinterpret_cast<size_t>(&wides[me]) % 256);
    it.barrier();
    out[it.global_id()] = same[31 - me] + wides[31 - me].value + static_cast<int>(bytes.size());
  });
  REQUIRE((out[0] == 66 && out[31] == 35 && out[32] == 166));
  require_words(message_of([&] { bytes[0] = 1; }), {"inside a kernel"});
}

TEST_CASE("groups that run at once have separate variables", "[large]") {
  std::vector<size_t> out(20000), expected(out.size());
  std::iota(expected.begin(), expected.end(), 0);
  ferry::parallel_groups(out.size(), ferry::options{.group_size = 16}, [&](ferry::group<1> g) {
    size_t copies[64];
    g.parallel_for(64, [&](size_t i) { copies[i] = g.group_id(); });
    out[g.group_id()] = g.reduce(64, size_t{0}, std::plus<>{}, [&](size_t i) { return copies[63 - i]; }) / 64;
  });
  REQUIRE(out == expected);
}

TEST_CASE("too much local memory, or too large a group, is an error with both numbers") {
  const ferry::device_limits limits = ferry::default_device().limits();
  std::vector<int> out(1);
  const auto launch = [&](size_t items, size_t bytes) {
    const ferry::local<char> memory(bytes);
    return message_of(
        [&] { ferry::parallel_items(1, items, [&](ferry::item<1> it) { out[0] = memory[it.local_id()] = 1; }); });
  };
  require_words(launch(1, 2 * limits.local_memory),
                {std::to_string(2 * limits.local_memory), std::to_string(limits.local_memory)});
  require_words(launch(2 * limits.max_group_size, 16),
                {std::to_string(2 * limits.max_group_size), std::to_string(limits.max_group_size)});
  require_words(launch(0, 16), {"no items"});
  REQUIRE(out[0] == 0);
}

TEST_CASE("sub-groups shuffle, vote, scan and reduce") {
  struct record {
    size_t size, lane, id;
    u64 value, reversed, ballot, inclusive, exclusive, total;
    bool any, all;
  };
  const size_t items = GENERATE(64, 43);
  std::vector<record> seen(2 * items);
  ferry::parallel_items(2, items, [&](ferry::item<1> it) {
    const ferry::sub_group s = it.sub_group();
    const u64 value = it.global_id() * 0x100000003;
    seen[it.global_id()] = {s.size(),
                            s.local_id(),
                            s.group_id(),
                            value,
                            s.shuffle(value, s.size() - 1 - s.local_id()),
                            s.ballot(value % 3 == 0),
                            s.inclusive_scan(value),
                            s.exclusive_scan(value, 9),
                            s.reduce(value),
                            s.any(s.local_id() == 0),
                            s.all(s.local_id() == 0)};
  });
  REQUIRE((seen[0].size > 1) == ferry::default_device().features().sub_groups);
  for (size_t i = 0; i < seen.size(); ++i) {
    const record& r = seen[i];
    INFO("item " << i << " in a sub-group of " << r.size);
    const std::span members = std::span(seen).subspan(i - r.lane, r.size);
    u64 ballot = 0, total = 0, before = 0;
    for (const record& other : members) {
      REQUIRE(other.id == r.id);
      ballot |= u64{other.value % 3 == 0} << other.lane;
      total += other.value;
      before += other.lane < r.lane ? other.value : 0;
    }
    REQUIRE(std::vector{r.reversed, r.ballot, r.inclusive, r.exclusive, r.total} ==
            std::vector{members[r.size - 1 - r.lane].value, ballot, before + r.value, before + 9, total});
    REQUIRE((r.any && r.all == (r.size == 1)));
  }
}

TEST_CASE("a sub-group knows its size in a group of several rows") {
  const size_t rows = GENERATE(1, 3, 7), columns = 5;
  std::vector<size_t> sizes(rows * columns), sums = sizes, ids = sizes;
  ferry::parallel_items(ferry::extent(1, 1), ferry::extent(rows, columns), [&](ferry::item<2> it) {
    const size_t me = it.local_id().y * columns + it.local_id().x;
    ids[me] = it.sub_group().group_id();
    sizes[me] = it.sub_group().size();
    sums[me] = it.sub_group().reduce(size_t{1});
  });
  for (size_t i = 0; i < ids.size(); ++i) REQUIRE(sizes[i] == static_cast<size_t>(std::ranges::count(ids, ids[i])));
  REQUIRE(sums == sizes);
}

TEST_CASE("one sub-group of a wide group can vote alone") {
  std::vector<size_t> votes(2);
  ferry::parallel_items(1, 128, [&](ferry::item<1> it) {
    const ferry::sub_group lanes = it.sub_group();
    if (lanes.group_id() != 0) return;
    const int count = std::popcount(lanes.ballot(true));
    if (it.local_id() == 0) {
      votes[0] = count;
      votes[1] = lanes.size();
    }
  });
  REQUIRE(votes[0] == votes[1]);
  REQUIRE(votes[0] != 0);
}

TEST_CASE("the first item of each sub-group adds its sum to the group's") {
  const size_t width = GENERATE(24, 64);
  std::vector<int> cells(width, 1);
  const ferry::local<int> total(1);
  ferry::parallel_items(1, width, [&cells, total](ferry::item<1> it) {
    if (it.local_id() == 0) total[0] = 0;
    it.barrier();
    const int part = it.sub_group().reduce(cells[it.local_id()]);
    if (it.sub_group().local_id() == 0) ferry::group_atomic_ref(total[0]).fetch_add(part);
    it.barrier();
    cells[it.local_id()] = total[0];
  });
  REQUIRE(cells == std::vector<int>(width, static_cast<int>(width)));
}

TEST_CASE("two different group sizes are an error") {
  require_words(message_of([] { ferry::parallel_items(1, 4, {.group_size = 2}, [](ferry::item<1>) {}); }),
                {"two different group sizes"});
}

TEST_CASE("a value that was read before a barrier outlives its place") {
  std::vector<int> cells(64);
  std::iota(cells.begin(), cells.end(), 0);
  ferry::parallel_items(1, 64, [&](ferry::item<1> it) {
    const int own = cells[it.local_id()];
    it.barrier();
    cells[it.local_id() ^ 63] = own;
  });
  for (int i = 0; i < 64; ++i) REQUIRE(cells[i] == 63 - i);
}

TEST_CASE("dozens of barriers that a group may skip", "[large][workaround]") {
  static constexpr int items = 16, steps = 30;
  const std::vector<int> rounds = sample_values<int>(steps, 3);
  std::vector<int> cells(items);
  ferry::parallel_items(1, items, [&](ferry::item<1> it) {
    int* shared = ferry::detail::group_array<int, items>();
    const auto me = static_cast<int>(it.local_id());
    int own = me;
#pragma unroll
    for (int step = 0; step < steps; ++step)
      for (int round = 0; round < rounds.data()[step]; ++round) {
        shared[me] = own;
        it.barrier();
        own = shared[(me + 1) % items];
        it.barrier();
      }
    cells[me] = own;
  });
  const int shift = std::reduce(rounds.begin(), rounds.end());
  for (int i = 0; i < items; ++i) REQUIRE(cells[i] == (i + shift) % items);
}
