// Large transfers through pinned slots.
#include "test.hpp"

#include <ferry/runtime/staging.hpp>

using namespace ferry::detail;

const std::vector<u32> values = sample_values<u32>(5 * staged_transfer::chunk + 3);

TEST_CASE("large captured ranges arrive whole", "[large]") {
  std::vector<u32> out(values.size());
  ferry::buffer<u32> kept(values);
  ferry::parallel_for(out.size(), [&](size_t i) { out[i] = values[i] + kept[i], kept[i] = 0; });
  REQUIRE(std::ranges::equal(out, values, {}, {}, [](u32 x) { return 2 * x; }));
}

// Only a GPU chooses to stage, so the other devices are told to.
TEST_CASE("a staged transfer moves exactly its bytes") {
  std::vector<u32> out(values.size());
  ferry::buffer<u32> kept(values.size());
  queue_state& q = access::state(ferry::default_queue());
  const auto stage = [&](direction way, const u32* host) {
    const std::lock_guard lock(q.device.mutex);
    const auto at = reinterpret_cast<std::uintptr_t>(kept.data() + 1);
    q.begin_work("a copy");
    staged_transfer(q, way, *address_book::instance().find(at), at, const_cast<u32*>(host + 1), 4 * (out.size() - 1))
        .run();
  };
  stage(direction::to_device, values.data());
  stage(direction::to_host, out.data());
  out[0] = values[0];
  REQUIRE((out == values));
}
