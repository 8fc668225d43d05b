// No item uses what a failed one never gave it, and that costs sub-groups their width only where it must.
#include "test.hpp"

#include <cassert>

namespace {

constexpr int groups = 2, items = 64, everyone = groups * items, nobody = -1;

/// Reads `table` at what other items pass on. A value from a failed item could be anything.
template <bool HasBarriers> std::string pass_round(int culprit, int in_round, std::vector<int>& out) {
  const std::vector<int> table(items, 1);
  const ferry::local<int> tile(items);
  std::ranges::fill(out, 0);
  return message_of([&] {
    ferry::parallel_items(groups, items, [&](ferry::item<1> it) {
      const ferry::sub_group lanes = it.sub_group();
      const auto me = static_cast<int>(it.local_id());
      for (int round = 0; round < 3; ++round) {
        // Only some items take the way on which one can fail.
        if (me % 2 != 0 && round == in_round) assert(static_cast<int>(it.global_id()) != culprit);
        out[it.global_id()] += lanes.reduce(table[lanes.shuffle_xor(me, 1)]) == static_cast<int>(lanes.size());
        if constexpr (HasBarriers) {
          tile[me] = me;
          it.barrier();
          out[it.global_id()] += 10 * table[tile[items - 1 - me]];
          it.barrier();
        }
      }
    });
  });
}

bool has_sub_groups() { return ferry::default_device().features().sub_groups; }
bool goes_on_without_failed_items() { return ferry::default_device().platform_name().starts_with("NVIDIA"); }

} // namespace

TEST_CASE("a failure after the last exchange leaves sub-groups as wide as they are") {
  std::vector<size_t> sizes(everyone);
  const ferry::local<size_t> tile(items);
  ferry::parallel_items(groups, items, [&](ferry::item<1> it) {
    tile[it.local_id()] = 1;
    it.barrier();
    const size_t size = it.sub_group().shuffle(tile[0] * it.sub_group().size(), 0);
    sizes.at(it.global_id()) = size;
  });
  for (const size_t size : sizes) REQUIRE((size > 1) == has_sub_groups());

  ferry::parallel_items(groups, items, [&](ferry::item<1> it) {
    size_t& size = sizes.at(it.global_id());
    size = it.sub_group().reduce(size_t{1});
  });
  for (const size_t size : sizes) REQUIRE((size > 1) == goes_on_without_failed_items());
}

TEST_CASE("the others of a sub-group leave at its next exchange") {
  std::vector<int> out(everyone);
  REQUIRE(pass_round<false>(nobody, 1, out) == "no error");
  REQUIRE(out == std::vector(everyone, 3));
  for (const int round : {0, 2}) {
    require_words(pass_round<false>(69, round, out), {"!= culprit", "item 69"});
    REQUIRE(out[69] == round);
    REQUIRE(out[68] == (goes_on_without_failed_items() ? round : 3));
  }
}

TEST_CASE("the others of a group leave at its next barrier") {
  std::vector<int> out(everyone);
  REQUIRE(pass_round<true>(nobody, 1, out) == "no error");
  REQUIRE(out == std::vector(everyone, 33));
  for (const int round : {0, 2}) {
    require_words(pass_round<true>(69, round, out), {"!= culprit", "item 69"});
    for (int i = items; i < everyone; ++i) REQUIRE(out[i] / 10 == round);
  }
}

TEST_CASE("an exchange that only some items of a sub-group reach is an error in a kernel that can fail") {
  std::vector<int> out(items);
  const std::string message = message_of([&] {
    ferry::parallel_items(1, items, [&](ferry::item<1> it) {
      if (out.at(it.local_id()) == 0 && it.local_id() == 3) return;
      out[it.local_id()] = it.sub_group().reduce(1);
    });
  });
  require_words(message, {goes_on_without_failed_items() ? "only some items of a sub-group" : "no error"});
}
