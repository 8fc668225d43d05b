// Atomics of every width on both kinds of memory, and the memory model.
#include "test.hpp"

#include <array>

namespace {

using enum std::memory_order;
constexpr size_t items = 48;

/// Each of `items` items calls this; the result does not depend on their order.
template <class T> void update(T* cells, size_t me) {
  const auto value = static_cast<T>(static_cast<int>(me) - 20);
  std::atomic_ref(cells[0]).fetch_add(1, relaxed);
  std::atomic_ref(cells[1]).fetch_sub(2, acq_rel);
  std::atomic_ref(cells[2]) += 1;
  ferry::fetch_min(cells[3], value);
  ferry::fetch_max(std::atomic_ref(cells[4]), value, release);
  const std::atomic_ref counted(cells[5]);
  for (T seen = counted.load(acquire);
       !counted.compare_exchange_weak(seen, static_cast<T>(seen + 2), acq_rel, relaxed);) {
  }
  std::atomic_ref(cells[6]).fetch_add(std::atomic_ref(cells[7]).exchange(1), acquire);
  std::atomic_ref(cells[8]).store(3, me % 2 == 0 ? release : seq_cst);
  if constexpr (std::is_integral_v<T>) {
    std::atomic_ref(cells[9]).fetch_or(static_cast<T>(1 << me % 6));
    std::atomic_ref(cells[10]).fetch_and(static_cast<T>(~(1 << me % 2)), relaxed);
    std::atomic_ref(cells[11]).fetch_xor(static_cast<T>(me * me), relaxed);
  }
}

} // namespace

template <class TestType> static void check_in_global_and_local_memory() {
  const std::vector<TestType> start(12, 7);
  std::vector<TestType> expected = start, global = start, shared = start;
  for (size_t me = 0; me < items; ++me) update(expected.data(), me);
  ferry::parallel_items(3, items / 3, [&](ferry::item<1> it) { update(global.data(), it.global_id()); });
  REQUIRE(global == expected);
  ferry::parallel_groups(1, ferry::options{.group_size = items}, [&](ferry::group<1> g) {
    TestType cells[12];
    g.parallel_for(12, [&](size_t i) { cells[i] = shared[i]; });
    g.parallel_for(items, [&](size_t me) { update(cells, me); });
    g.parallel_for(12, [&](size_t i) { shared[i] = cells[i]; });
  });
  REQUIRE(shared == expected);
}

TEMPLATE_TEST_CASE("atomics on global and local memory", "", std::int8_t, std::uint16_t, std::int32_t, u32, float) {
  check_in_global_and_local_memory<TestType>();
}

TEMPLATE_TEST_CASE("atomics of 64 bits on global and local memory", "[atomics64]", std::int64_t, u64, double) {
  check_in_global_and_local_memory<TestType>();
}

TEST_CASE("captured std::atomic objects, group scope, and flags") {
  std::atomic<int> count = 0, highest = 0;
  std::atomic<float> sum = 0;
  std::atomic<bool> taken = false;
  std::vector<int> per_group(4);
  int winners = 0;
  bool found = false;
  ferry::parallel_items(4, 16, [&](ferry::item<1> it) {
    ++count;
    sum += 0.25f;
    ferry::fetch_max(highest, static_cast<int>(it.global_id()));
    if (!taken.exchange(true)) ++winners;
    ferry::group_atomic_ref(per_group[it.group_id()]).fetch_add(2);
    ferry::group_fence();
    found |= it.global_id() == 9;
  });
  REQUIRE((count == 64 && sum == 16 && highest == 63 && winners == 1 && found && per_group == std::vector(4, 32)));
}

// In both litmus tests, the two sides of each trial are in different groups, and no item waits for another. The
// groups stay in step by counting their rounds, for a bounded time, so that the sides really overlap.
namespace {

template <class Side> void run_trials(size_t rounds, Side side) {
  const ferry::device device = ferry::default_device();
  const size_t pairs = device.is_gpu() ? 64 : 1;
  ferry::buffer<u32> progress(2 * pairs);
  ferry::parallel_items(2 * pairs, 1, [&](ferry::item<1> it) {
    const size_t pair = it.group_id() % pairs, role = it.group_id() / pairs, mine = rounds / pairs;
    for (u32 round = 0; round < mine; ++round) {
      std::atomic_ref(progress[2 * pair + role]).store(round, relaxed);
      for (int polls = 0; polls < 50 && std::atomic_ref(progress[2 * pair + 1 - role]).load(relaxed) < round;) ++polls;
      side(role, pair * mine + round);
    }
  });
}

size_t trial_count() {
  const ferry::device device = ferry::default_device();
  return device.is_gpu() || device.features().shares_host_memory ? 1 << 18 : 256;
}

} // namespace

TEST_CASE("message passing: a reader that sees the flag sees the data") {
  const size_t n = trial_count();
  const bool with_fences = GENERATE(false, true);
  ferry::buffer<u32> data(n), flag(n), outcome(n);
  run_trials(n, [&](size_t role, size_t i) {
    const std::atomic_ref payload(data[i]), ready(flag[i]);
    if (role == 0) {
      payload.store(1, relaxed);
      if (with_fences) std::atomic_thread_fence(release);
      ready.store(1, with_fences ? relaxed : release);
    } else {
      const u32 saw_flag = ready.load(with_fences ? relaxed : acquire);
      if (with_fences) std::atomic_thread_fence(acquire);
      outcome[i] = 4 + 2 * saw_flag + payload.load(relaxed);
    }
  });
  const std::vector<u32> outcomes = outcome.to_vector();
  REQUIRE(std::ranges::count(outcomes, 0) == 0);
  REQUIRE(std::ranges::count(outcomes, 4 + 2) == 0);
}

TEST_CASE("store buffering: with sequential consistency, one side sees the other") {
  const size_t n = trial_count();
  const bool with_fences = GENERATE(false, true);
  ferry::buffer<u32> flags(2 * n), seen(2 * n);
  run_trials(n, [&](size_t role, size_t i) {
    const std::memory_order order = with_fences ? relaxed : seq_cst;
    std::atomic_ref(flags[role * n + i]).store(1, order);
    if (with_fences) std::atomic_thread_fence(seq_cst);
    seen[2 * i + role] = 2 + std::atomic_ref(flags[(1 - role) * n + i]).load(order);
  });
  const std::vector<u32> outcomes = seen.to_vector();
  size_t forbidden = 0;
  for (size_t i = 0; i < n; ++i) forbidden += outcomes[2 * i] + outcomes[2 * i + 1] < 5;
  REQUIRE(forbidden == 0);
}
