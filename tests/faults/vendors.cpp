// Devices that the tests cannot have. Each case runs with its tag among the words of other_devices.hpp.
#include "layer.hpp"
#include "test.hpp"

#include <ferry/algorithm.hpp>

using ferry::detail::current_statistics;

TEST_CASE("what needs order between groups is refused, and the rest runs", "[weak-order]") {
  ferry::buffer<ferry::mutex> lock(1);
  ferry::buffer<u32> counts(3);
  const auto count_under_lock = [&](size_t items) {
    ferry::parallel_for(items, {.group_size = 1}, [&](size_t) { lock[0].with_lock([&] { ++counts[0]; }); });
  };
  count_under_lock(1);
  require_words(message_of([&] { count_under_lock(2); }), {"vendors.cpp", "orders memory between groups"});
  const auto publish = [&](size_t i) {
    if (i == 0) counts[2] = 5;
    if (std::atomic_ref(counts[1])++ == 999) counts[0] = counts[2];
  };
  require_words(message_of([&] { ferry::parallel_for(1000, publish); }), {"memory_order_relaxed"});
  ferry::parallel_for(1000, [&](size_t) {
    if (std::atomic_ref(counts[1]).fetch_add(1, std::memory_order_relaxed) % 2 == 0) ++std::atomic_ref(counts[2]);
  });
  REQUIRE(counts.to_vector() == std::vector<u32>{1, 1000, 500});

  // Nothing comes before the update, so it has nothing to release.
  std::vector<u32> in(1000, 3), slots(1000);
  ferry::parallel_for(1000, [&](size_t i) {
    const u32 value = in[i];
    slots[std::atomic_ref(counts[1])++ - 1000] = value;
  });
  REQUIRE(slots == in);

  std::vector<u32> keys = sample_values<u32>(5000);
  ferry::sort(keys);
  REQUIRE(std::ranges::is_sorted(keys));
  REQUIRE(ferry::parallel_reduce(1000, size_t{0}, std::plus<>{},
                                 [](size_t i) { return std::vector<int>(i % 3).size(); }) == 999);
}

TEST_CASE("a group may be larger than the driver first says", "[rocm]") {
  REQUIRE((ferry::default_device().limits().max_group_size == 1024 && !ferry::default_device().features().watchdog));
  std::vector<size_t> sizes(1);
  for (const size_t items : {512, 64}) {
    ferry::parallel_items(1, items, [&](ferry::item<1> it) {
      if (it.local_id() == 0) sizes[0] = it.group_size();
    });
    REQUIRE(sizes[0] == items);
  }
}

TEST_CASE("a GPU that does not say has a watchdog, and its short launches soon come in one piece", "[rusticl]") {
  const ferry::device device = ferry::default_device();
  REQUIRE(
      (device.features().watchdog && !ferry::detail::info_of(ferry::detail::access::state(device)).traits.last_resort));
  ferry::buffer<u32> cells(20000);
  u32 expected = 0;
  const auto pieces_for = [&](u32 steps) {
    const size_t before = current_statistics().pieces_enqueued;
    ferry::parallel_for(cells.size(), [&](size_t i) {
      for (u32 step = 0; step < steps; ++step) cells[i] = cells[i] * 3 + 1;
    });
    for (u32 step = 0; step < steps; ++step) expected = expected * 3 + 1;
    return current_statistics().pieces_enqueued - before;
  };
  REQUIRE(pieces_for(2) > 1);
  for (int tries = 0; pieces_for(3) > 1; ++tries) REQUIRE(tries < 20);
  // The pace says nothing about a longer loop.
  REQUIRE(pieces_for(100) > 1);
  REQUIRE(cells.to_vector() == std::vector<u32>(cells.size(), expected));
}

TEST_CASE("beside a watchdog, large launches of a light kernel are replayed", "[rusticl]") {
  ferry::buffer<u32> cells(size_t{1} << 20);
  u32 launches = 0;
  const auto planned_of_twenty = [&] {
    const size_t before = current_statistics().launches_planned;
    for (int i = 0; i < 20; ++i, ++launches) ferry::parallel_for(cells.size(), [&](size_t at) { ++cells[at]; });
    ferry::detail::finish_builds();
    return current_statistics().launches_planned - before;
  };
  while (planned_of_twenty() > 2) REQUIRE(launches < 2000);
  REQUIRE(cells.to_vector() == std::vector<u32>(cells.size(), launches));
}

TEST_CASE("a variant is built from OpenCL C where SPIR-V takes no constants", "[version-2.1]") {
  std::vector<u32> cells{100};
  ferry::parallel_for(1, [&](size_t) { ++cells[0]; });
  REQUIRE(layer().programs_from_source == 0);
  const ferry::specialised<u32> by = 7;
  ferry::parallel_for(1, [&](size_t) { cells[0] /= by; });
  REQUIRE((cells[0] == 14 && layer().programs_from_source == 1));
}

TEST_CASE("a GPU's variant from OpenCL C has a fixed group and local memory", "[version-2.1]") {
  constexpr u32 groups = 1U << 17, items = 32;
  ferry::buffer<u32> sums(groups);
  const ferry::local<u32> ids(items);
  for (int launch = 0; launch < 2; ++launch) {
    ferry::parallel_items(groups, items, [&](ferry::item<1> it) {
      ids[it.local_id()] = static_cast<u32>(it.local_id());
      it.barrier();
      if (it.local_id() == 0) sums[it.group_id()] += ids[items - 1];
    });
    ferry::detail::finish_builds();
  }
  REQUIRE(layer().programs_with_fixed_layout == 1);
  REQUIRE(std::ranges::count(sums.to_vector(), 2 * (items - 1)) == groups);
}

TEST_CASE("nothing is fused where the hardware cannot", "[no-fma]") {
  std::vector<float> terms{1 + 0x1p-12F, -1 - 0x1p-11F};
  ferry::parallel_for(1, [&](size_t) { terms[0] = terms[0] * terms[0] + terms[1]; });
  REQUIRE(layer().programs_from_source == 1);
}

TEST_CASE("a kernel has any number of constant tables", "[no-fma]") {
  const auto digit = []<u32 N>(std::integral_constant<u32, N>, u64 x) {
    static constexpr std::array<unsigned char, 7> table{N, 9, 1, 2 * N, 4, 70, N + 5};
    return u64{table[x % 7]};
  };
  require_host_answers([=](u64 x) {
    const auto sum = [&]<u32... N>(std::integer_sequence<u32, N...>) {
      return ((digit(std::integral_constant<u32, N>(), x >> N) << N) + ...);
    };
    return sum(std::make_integer_sequence<u32, 12>()) + static_cast<u64>(static_cast<float>(x % 8) * 2 + 1);
  });
}

TEST_CASE("sub-groups too wide for a ballot have one item", "[wide-lanes]") {
  REQUIRE(ferry::default_device().features().sub_groups);
  std::vector<u64> votes(64);
  ferry::parallel_items(1, 64, [&](ferry::item<1> it) { votes[it.local_id()] = it.sub_group().ballot(true); });
  REQUIRE(votes == std::vector<u64>(64, 1));
}

TEST_CASE("a kernel forgets the buffers that an earlier launch could reach", "[coarse-svm]") {
  std::vector<std::span<u32>> rows;
  const auto launch = [&] {
    ferry::parallel_for(1, [&](size_t) {
      for (const std::span<u32> row : rows) ++row[0];
    });
  };
  {
    ferry::buffer<u32> cells(1);
    rows = {cells};
    launch();
    REQUIRE(cells.to_vector()[0] == 1);
  }
  rows.clear();
  REQUIRE(message_of(launch) == "no error");
}

TEST_CASE("a device that cannot be used hides no other", "[first-is-old][first-is-broken]") {
  REQUIRE(ferry::devices().size() == 1);
  require_words(ferry::default_device().name(), {"pthread"});
}

TEST_CASE("a discrete GPU is the default, though an integrated one has more compute units", "[first-is-integrated]") {
  REQUIRE((ferry::devices().size() == 2 && ferry::default_device() == ferry::devices()[1]));
}
