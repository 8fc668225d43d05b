// A discrete device with the least that OpenCL allows; see layer.hpp.
#include "layer.hpp"
#include "test.hpp"

#include <ferry/algorithm.hpp>

TEST_CASE("the device is as strict as asked") {
  const ferry::device device = ferry::default_device();
  REQUIRE((device.is_gpu() && device.features().watchdog && !device.features().shared_virtual_memory));
  REQUIRE(device.limits().max_group_size == 16);
}

TEST_CASE("more values than fit in the arguments") {
  std::array<u64, 200> values{};
  std::iota(values.begin(), values.end(), 1);
  u64 sum = 0;
  ferry::parallel_for(1, [&sum, values](size_t) { sum = std::apply([](auto... v) { return (v + ...); }, values); });
  REQUIRE(sum == 200 * 201 / 2);
}

TEST_CASE("what the device lacks is an error that says so") {
  std::vector<double> reals(3);
  require_words(message_of([&] { ferry::parallel_for(3, [&](size_t i) { reals[i] += 0.5; }); }),
                {"'double'", "strict.cpp"});
  require_words(message_of([] { ferry::parallel_items(1, 64, [](ferry::item<1> it) { it.barrier(); }); }),
                {"64", "16"});
}

TEST_CASE("group scope and algorithms fit small groups") {
  std::vector<u32> sums(3), keys = sample_values<u32>(5000);
  ferry::parallel_groups(3, [&](ferry::group<1> g) {
    sums[g.group_id()] = g.reduce(256, 0U, std::plus<>{}, [](size_t i) { return static_cast<u32>(i); });
  });
  REQUIRE(sums == std::vector<u32>(3, 255 * 128));
  ferry::sort(keys);
  REQUIRE(std::ranges::is_sorted(keys));
}

TEST_CASE("a watchdog makes a launch come in pieces") {
  std::vector<int> cells(100000);
  const size_t before = ferry::detail::current_statistics().pieces_enqueued;
  ferry::parallel_for(cells.size(), [&](size_t i) { ++cells[i]; });
  REQUIRE(ferry::detail::current_statistics().pieces_enqueued > before + 1);
  REQUIRE(cells == std::vector<int>(cells.size(), 1));
}

TEST_CASE("an allocation that fails empties the pool, and is tried again") {
  constexpr size_t size = size_t{4} << 20;
  std::vector<char> pooled(size);
  ferry::parallel_for(1, [&](size_t i) { pooled[i] = 1; });
  REQUIRE(layer().bytes_in_use >= size);
  layer().most_bytes = layer().bytes_in_use + size / 2;
  REQUIRE(message_of([] { ferry::buffer<char> fits(size); }) == "no error");
  require_words(message_of([] { ferry::buffer<char> too_much(8 * size); }),
                {"out of memory", std::to_string(8 * size)});
  layer().most_bytes = ~size_t{0};

  const size_t limit = ferry::default_device().limits().max_allocation;
  const long calls = layer().calls;
  REQUIRE_THROWS_AS(ferry::buffer<char>(limit + 1), ferry::error);
  REQUIRE(layer().calls == calls);
  require_words(message_of([&] { ferry::buffer<char> huge(limit + 1); }),
                {std::to_string(limit + 1), std::to_string(limit)});
}
