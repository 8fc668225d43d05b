// Which variants a kernel gets.
#include "fixtures.hpp"

#include <ferry/runtime/launch/variants.hpp>

namespace {

using u64 = std::uint64_t;

const std::vector<knob> divisor_and_size{{.divides = true}, {knob_kind::total}};

assumptions launch(variant_policy& policy, u64 divisor, u64 size, const std::vector<knob>& knobs = divisor_and_size) {
  const std::vector<u64> values{divisor, size};
  policy.count(static_cast<double>(size), variant_mode::automatic);
  const assumptions& chosen = policy.choose(knobs, values, static_cast<double>(size), variant_mode::automatic);
  REQUIRE((chosen.empty() || (chosen[0].holds(divisor) && chosen[1].holds(size))));
  return chosen;
}

} // namespace

TEST_CASE("only a hot kernel is specialised") {
  variant_policy policy;
  for (int i = 0; i < 10000; ++i) REQUIRE(launch(policy, i, 1000).empty());
  for (int i = 0; i < 3; ++i) REQUIRE(launch(policy, 200, 1 << 20).empty());
  REQUIRE(launch(policy, 200, 1 << 20) == assumptions{known_bits::exactly(200), known_bits::range_of(0)});
}

TEST_CASE("a value that starts to vary is given up, and its first variant stays in use") {
  variant_policy policy;
  REQUIRE(launch(policy, 200, 1 << 24)[0].is_exact());
  REQUIRE(launch(policy, 300, 1 << 24)[0] == known_bits::range_of(0));
  REQUIRE(launch(policy, 200, 1 << 24)[0].is_exact());
  REQUIRE(launch(policy, ~u64{0}, u64{1} << 33) == assumptions(2));
}

TEST_CASE("an offset is 0, then aligned, and then anything") {
  variant_policy policy;
  const std::vector<knob> knobs{{knob_kind::offset}, {knob_kind::total}};
  REQUIRE(launch(policy, 0, 1 << 24, knobs)[0] == known_bits::exactly(0));
  const known_bits aligned = launch(policy, 4096, 1 << 24, knobs)[0];
  REQUIRE((aligned.holds(u64{1} << 40) && aligned.holds(16) && !aligned.holds(8)));
  REQUIRE(launch(policy, ~u64{0}, 1 << 24, knobs)[0] == known_bits{});
}

TEST_CASE("each group size has a variant that still knows the other values") {
  variant_policy policy;
  const std::vector<knob> knobs{{.divides = true}, {knob_kind::group_size}};
  for (const u64 items : {1, 2, 3, 4, 5, 6, 7})
    REQUIRE(launch(policy, 200, items << 22, knobs) ==
            assumptions{known_bits::exactly(200), known_bits::exactly(items << 22)});
}

TEST_CASE("a large value that divides nothing is not specialised") {
  variant_policy policy;
  REQUIRE_FALSE(launch(policy, 0x9e3779b9, 1 << 24, {{}, {knob_kind::total}})[0].is_exact());
}

TEST_CASE("values that vary one after another cost few variants") {
  variant_policy policy;
  const std::vector<knob> knobs(20);
  std::vector<u64> values(knobs.size(), 1);
  std::vector<assumptions> seen;
  for (size_t i = 0; i < 3 * values.size(); ++i) {
    values[i % values.size()] <<= 16;
    policy.count(1e9, variant_mode::automatic);
    const assumptions& chosen = policy.choose(knobs, values, 1e9, variant_mode::automatic);
    REQUIRE((chosen.empty() || std::ranges::equal(chosen, values, &known_bits::holds)));
    if (std::ranges::find(seen, chosen) == seen.end()) seen.push_back(chosen);
  }
  REQUIRE(seen.size() <= 6);
}

TEST_CASE("each marked value gets a variant, up to a limit") {
  variant_policy policy;
  const std::vector<knob> knobs{{.marked = true}, {knob_kind::total}};
  for (const u64 size : {10, 1 << 24})
    for (u64 value = 0; value < 10; ++value) REQUIRE(launch(policy, value, size, knobs)[0].is_exact());
  for (u64 value = 100; value < 200; ++value) REQUIRE(launch(policy, value, 10, knobs).empty() == (value >= 112));
}
