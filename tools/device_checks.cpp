#include "device_checks.hpp"

#include <ferry/algorithm.hpp>
#include <ferry/ferry.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace {

using std::size_t;
using words = std::vector<unsigned>;

void require(bool holds, const char* problem) {
  if (!holds) throw ferry::error(problem);
}

const ferry::detail::device_info& info() {
  return ferry::detail::info_of(ferry::detail::access::state(ferry::default_device()));
}
size_t wide_group() { return std::min<size_t>(256, info().limits.max_group_size); }
bool can_wait() { return ferry::detail::groups_can_wait(ferry::default_queue()); }

unsigned mixed(size_t i) {
  const std::uint64_t x = (i + 1) * 0x9e3779b97f4a7c15;
  return static_cast<unsigned>((x ^ x >> 29) % 1000003 + static_cast<std::uint64_t>(static_cast<std::int64_t>(x) / 7) +
                               std::popcount(x));
}

std::string check_integers() {
  words found(100003);
  ferry::parallel_for(found.size(), [&](size_t i) { found[i] = mixed(i); });
  for (size_t i = 0; i < found.size(); ++i) require(found[i] == mixed(i), "a result differs from the host's");
  return "";
}

std::string check_maths() {
  constexpr size_t count = 4096, functions = 6;
  const auto all_of = [](auto x) {
    return std::array{std::sqrt(x), 1 / x, std::exp(x), std::log(x), std::sin(x), std::pow(x, x)};
  };
  const auto argument = [](size_t i) { return static_cast<float>(2 * i + 1) / 512; };
  // OpenCL's bounds, in units in the last place.
  constexpr std::array<double, functions> bounds{3, 2.5, 3, 3, 4, 16};
  std::vector<std::array<float, functions>> found(count);
  std::vector<float> tiny{std::numeric_limits<float>::min()};
  ferry::parallel_for(count, [&](size_t i) {
    found[i] = all_of(argument(i));
    if (i == 0) tiny[0] /= 4;
  });
  for (size_t i = 0; i < count; ++i) {
    const std::array<double, functions> exact = all_of(double{argument(i)});
    for (size_t f = 0; f < functions; ++f)
      require(std::ldexp(std::abs(found[i][f] - exact[f]), 23 - std::ilogb(exact[f])) <= bounds[f],
              "an error is beyond OpenCL's bound");
  }
  return tiny[0] == 0 ? "subnormal floats become 0" : "subnormal floats are kept";
}

std::string check_barriers() {
  constexpr size_t groups = 200, rounds = 11;
  const size_t items = wide_group();
  const ferry::local<unsigned> ring(items);
  words found(groups * items);
  ferry::parallel_items(groups, items, [&](ferry::item<1> it) {
    auto own = static_cast<unsigned>(it.global_id());
    for (size_t round = 0; round < rounds; ++round) {
      ring[it.local_id()] = own;
      it.barrier();
      own = ring[(it.local_id() + 67) % items];
      it.barrier();
    }
    found[it.global_id()] = own;
  });
  for (size_t i = 0; i < found.size(); ++i)
    require(found[i] == i / items * items + (i + 67 * rounds) % items, "an item missed another's write");
  return "groups of " + std::to_string(items);
}

std::string check_sub_groups() {
  // The last sub-group is partly filled.
  words widths(std::max<size_t>(wide_group() - 1, 1));
  ferry::parallel_items(1, widths.size(), [&](ferry::item<1> it) {
    const ferry::sub_group lanes = it.sub_group();
    const size_t lane = lanes.local_id(), width = lanes.size();
    const size_t sum = lanes.inclusive_scan(lane), even = std::popcount(lanes.ballot(lane % 2 == 0));
    widths[it.local_id()] = sum == lane * (lane + 1) / 2 && even == (width + 1) / 2 ? width : 0;
  });
  require(std::ranges::count(widths, 0U) == 0, "a shuffle or a ballot is wrong");
  return "width " + std::to_string(widths[0]);
}

std::string check_atomics() {
  constexpr unsigned items = 200000;
  words tickets(items), counters(2);
  std::vector<float> sum(1);
  ferry::parallel_for(items, [&](size_t i) {
    tickets[i] = std::atomic_ref(counters[0]).fetch_add(1, std::memory_order_relaxed);
    std::atomic_ref(counters[1]).fetch_xor(static_cast<unsigned>(i + 1), std::memory_order_relaxed);
    if (i % 100 == 0) std::atomic_ref(sum[0]).fetch_add(1, std::memory_order_relaxed);
  });
  std::ranges::sort(tickets);
  require(std::ranges::adjacent_find(tickets) == tickets.end() && counters == words{items, items} &&
              sum[0] * 100 == items,
          "an update was lost");
  return "";
}

/// Each item publishes plain data behind a flag, and looks at those of others without waiting for them.
std::string check_memory_order() {
  if (!info().device_wide_order)
    return info().traits.caches_agree ? "not offered between groups, but its caches agree"
                                      : "not offered between groups, so kernels that need it are refused";
  constexpr size_t items = 1 << 18;
  ferry::buffer<unsigned> data(items), flags(items), counts(2);
  for (unsigned round = 1; round <= 20; ++round)
    ferry::parallel_for(items, [&](size_t i) {
      data[i] = round;
      std::atomic_ref(flags[i]).store(round, std::memory_order_release);
      const size_t other = (i + items - (size_t{257} << round % 8)) % items;
      if (std::atomic_ref(flags[other]).load(std::memory_order_acquire) == round)
        std::atomic_ref(counts[data[other] != round]).fetch_add(1, std::memory_order_relaxed);
    });
  const words seen = counts.to_vector();
  require(seen[0] != 0 && seen[1] == 0, "an acquire did not show what came before the release");
  return std::to_string(seen[0]) + " messages passed";
}

std::string check_locks() {
  if (!can_wait()) return "not tried, as groups cannot wait for each other here";
  constexpr unsigned items = 2048, locks = 8;
  ferry::buffer<ferry::mutex> mutexes(locks);
  words counts(locks);
  ferry::parallel_for(items, [&](size_t i) { mutexes[i % locks].with_lock([&] { ++counts[i % locks]; }); });
  require(counts == words(locks, items / locks), "an update under a lock was lost");
  return "";
}

std::string check_discovery() {
  constexpr unsigned cells = 5000, rounds = 20;
  std::array<words, 2> sides{words(cells), words(cells)};
  size_t groups = 0;
  ferry::persistent([&](ferry::grid g) {
    for (unsigned round = 0; round < rounds; ++round)
      g.parallel_for(cells, [&](size_t i) { sides[1 - round % 2][i] = sides[round % 2][(i + 1031) % cells] + 1; });
    g.once([&] { groups = g.group_count(); });
  });
  require(sides[0] == words(cells, rounds), "an item passed the grid's barrier too soon");
  return std::to_string(groups) + " groups at once";
}

std::string check_algorithms() {
  words keys(300000), sums(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = mixed(i);
  words expected = keys;
  ferry::sort(keys);
  std::ranges::sort(expected);
  require(keys == expected, "the sort is wrong");
  ferry::inclusive_scan(keys, sums, std::plus<>{});
  std::partial_sum(expected.begin(), expected.end(), expected.begin());
  require(sums == expected, "the scan is wrong");
  return "";
}

std::string check_pointers() {
  std::vector<words> rows(100, words(3));
  ferry::parallel_for(rows.size(), [&](size_t i) { rows[i].at(2) = 7; });
  require(rows == std::vector(100, words{0, 0, 7}), "a write through a stored pointer was lost");
  return "";
}

} // namespace

std::span<const ferry::tools::device_check> ferry::tools::device_checks() {
  static constexpr device_check all[] = {{"integers", check_integers},
                                         {"maths", check_maths},
                                         {"barriers", check_barriers},
                                         {"sub-groups", check_sub_groups},
                                         {"atomics", check_atomics},
                                         {"memory order", check_memory_order},
                                         {"locks", check_locks},
                                         {"discovery", check_discovery},
                                         {"scan and sort", check_algorithms},
                                         {"stored pointers", check_pointers}};
  return all;
}
