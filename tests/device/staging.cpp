// Large transfers. A GPU, or its imitation, stages them through pinned slots.
#include "test.hpp"

namespace {

/// Enough for two threads, and no multiple of a chunk.
const std::vector<u32> values = sample_values<u32>((size_t{5} << 19) + 3);

/// Requires that `action` stages so many transfers on a GPU, and none elsewhere.
void require_staged(size_t on_a_gpu, auto action) {
  const size_t before = ferry::detail::current_statistics().staged_transfers;
  action();
  const size_t staged = ferry::detail::current_statistics().staged_transfers - before;
  REQUIRE(staged == (ferry::default_device().is_gpu() ? on_a_gpu : 0));
}

} // namespace

TEST_CASE("large captured ranges arrive whole", "[large]") {
  std::vector<u32> out(values.size());
  ferry::buffer<u32> kept(values);
  require_staged(3, [&] { ferry::parallel_for(out.size(), [&](size_t i) { out[i] = values[i] + kept[i]; }); });
  REQUIRE(std::ranges::equal(out, values, {}, {}, [](u32 x) { return 2 * x; }));
}

TEST_CASE("a large copy moves exactly its bytes") {
  std::vector<u32> out(values.size(), 7);
  ferry::buffer<u32> kept(values.size());
  const size_t inner = values.size() - 2;
  require_staged(2, [&] {
    ferry::copy(std::span(values).subspan(1, inner), kept.subspan(1));
    ferry::copy(kept.subspan(1, inner), std::span(out).subspan(1));
  });
  std::vector<u32> expected = values;
  expected.front() = expected.back() = 7;
  REQUIRE((out == expected));
  expected.front() = expected.back() = 0;
  REQUIRE((kept.to_vector() == expected));
}

TEST_CASE("pinned memory is not staged") {
  std::vector<u32, ferry::pinned_allocator<u32>> pinned(values.size());
  const ferry::buffer<u32> kept(values);
  require_staged(0, [&] { ferry::copy(kept, pinned); });
  REQUIRE(std::ranges::equal(pinned, values));
}
