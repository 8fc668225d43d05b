// Queues of high priority, and the kernels that make way for them. What the probe finds depends on the machine's load,
// so the protocols get stints that are made here, with signals that the kernels send to themselves.
#include "test.hpp"

#include <algorithm>
#include <future>
#include <thread>

using namespace std::chrono_literals;
using ferry::round_mode;
using ferry::detail::cooperation;
using ferry::detail::stint;

struct ferry::detail::stint_taker {
  /// Returns the number of the coming round.
  template <class Body> static u64 take(worklist<u32>& list, const options& settings, const stint& plan, Body& body) {
    return list.launch_rounds(settings, plan, body).round;
  }
  template <class Body> static void take(task_pool<u32>& pool, const options& settings, const stint& plan, Body& body) {
    const task_pool<u32>::workspace space(pool.queue_, shape_for_persistent(pool.queue_, settings), pool.capacity());
    pool.carry_over(space, pool.size(), pool.launch(settings, space, pool.size(), plan, body));
  }
};

namespace {
using ferry::detail::stint_taker;
using planner = ferry::detail::stint_planner<>;
constexpr auto relaxed = std::memory_order_relaxed;
constexpr u32 no_limit = ferry::detail::unlimited_steps;
const ferry::options narrow_and_wide[] = {{.group_size = 1}, {.group_size = 7}};

ferry::queue urgent_queue(const char* setting) {
  setenv("FERRY_COOPERATION", setting, 1);
  return {ferry::default_device(), ferry::priority::high};
}

/// Stands in for the host: one signal at step `first`, and another at step `second`. The count wraps round.
struct script {
  static constexpr u32 earlier = ~u32{0}, never = ~u32{0};
  std::span<u32> word;
  u32 first = never, second = never;

  void play(u64 step) const {
    if (step == first || step == second) std::atomic_ref(word[0]).fetch_add(1, relaxed);
  }
};

/// A buffer whose word has had the earlier signals.
ferry::buffer<u32> signal_word() { return ferry::buffer<u32>(std::vector{script::earlier}); }
stint listening(const script& host, u32 groups_kept) { return {no_limit, host.word, script::earlier, groups_kept}; }

bool all_are(const ferry::buffer<u32>& counts, size_t expected) {
  return std::ranges::all_of(counts.to_vector(), [&](u32 count) { return count == expected; });
}

/// Lets a long kernel go on until urgent launches have answered it three times, which they can do only if it makes way.
/// The kernel makes an even count odd, and they make an odd count even.
struct rally {
  static constexpr u32 last = 6;
  std::span<u32> words; ///< The count, and a word for idle work.
  int idle_work = 0;

  /// Returns whether the rally goes on.
  bool serve() const {
    if (words.empty()) return false;
    // A stint is measured in steps, and on a busy CPU a barrier may suddenly take milliseconds. So steps must be few.
    for (int i = 0; i < idle_work; ++i) std::atomic_ref(words[1]).fetch_add(1, relaxed);
    if (words[0] == last) return false;
    std::atomic_ref(words[0]).fetch_or(1, relaxed);
    return true;
  }
  void answer_until_done(ferry::queue& q, const std::future<void>& server) const {
    while (server.wait_for(1ms) != std::future_status::ready) {
      ferry::parallel_for(q, 1, [count = words](size_t) { count[0] += count[0] % 2; });
      q.wait();
    }
  }
};

/// Each index goes up by one in each round, for at least `rounds` rounds.
struct count_rounds {
  std::span<u32> cells;
  u32 rounds;
  script host{};
  rally game{};

  bool operator()(size_t i, size_t round) const {
    if (cells[i] == round) ++cells[i];
    if (i != 0) return false;
    host.play(round);
    return game.serve() || round + 1 < rounds;
  }
};

/// The same, with each index pushed again for the next round. `goes_on` has a flag for odd and for even rounds.
struct push_again {
  count_rounds count;
  std::span<u32> goes_on;

  void operator()(u32 i, ferry::worklist<u32>::sink next) const {
    if (next.round() != 0 && goes_on[(next.round() - 1) % 2] == 0) return;
    const bool again = count(i, next.round());
    if (i == 0) goes_on[next.round() % 2] = again;
    next.push(i);
  }
};

/// Visits a tree with three children for each node. Its last leaf plays the rally.
struct walk_tree {
  std::span<u32> visits;
  script host{};
  rally game{};

  void operator()(u32 node, ferry::task_pool<u32>::context pool) const {
    if (node + 1 == visits.size() && game.serve()) return pool.spawn(node);
    host.play(node);
    std::atomic_ref(visits[node]).fetch_add(1, relaxed);
    for (u32 child = 3 * node + 1; child <= 3 * node + 3 && child < visits.size(); ++child) pool.spawn(child);
  }
};

void fill_with_indices(ferry::worklist<u32>& list) {
  std::vector<u32> indices(list.capacity());
  std::iota(indices.begin(), indices.end(), 0);
  list.assign(indices);
}

/// Runs `serve(game)` in another thread, under each mechanism that the device allows.
void play_rallies(auto serve) {
  for (const char* setting : {"slices", "signal", "offer"}) {
    INFO(setting);
    ferry::queue urgent = urgent_queue(setting);
    ferry::buffer<u32> words(2);
    const rally game{words.subspan(0), ferry::detail::groups_can_wait(urgent) ? 5000 : 0};
    std::future<void> server = std::async(std::launch::async, serve, game);
    game.answer_until_done(urgent, server);
    server.get();
    REQUIRE(words.to_vector()[0] == rally::last);
  }
}
} // namespace

TEST_CASE("all groups act on a signal at the same round's boundary") {
  constexpr u32 rounds = 14, first = 2, second = 7;
  const u32 period = GENERATE(1, 4);
  // A signal is heard at the first hearing after its round, and acted on at the next.
  const auto rounds_before = [&](u32 signal) { return (signal / period + 2) * period; };
  for (const ferry::options& settings : narrow_and_wide)
    for (const u32 kept : {0, 1, 3}) {
      ferry::buffer<u32> word = signal_word(), items(rounds), groups(rounds);
      const script host{word.subspan(0), first, second};
      stint plan = listening(host, kept);
      plan.steps = rounds;
      plan.rounds_per_hearing = period;
      ferry::persistent(settings, [&](ferry::grid g) {
        ferry::detail::round_keeper keeper(g, plan);
        do {
          for (const ferry::grid& now = keeper.members(); keeper.begin_round(); keeper.end_round()) {
            std::atomic_ref(items[keeper.rounds()]).fetch_add(1, relaxed);
            // The listener itself sends the signal, so it cannot hear of it in the same round.
            if (now.global_id() + 1 == now.size()) {
              host.play(keeper.rounds());
              groups[keeper.rounds()] = static_cast<u32>(now.group_count());
            }
            now.sync();
          }
        } while (keeper.goes_on_with_fewer());
      });
      const std::vector<u32> groups_in_round = groups.to_vector(), items_in_round = items.to_vector();
      const u32 all = groups_in_round[0];
      REQUIRE(all != 0);
      for (u32 round = 0; round < rounds; ++round) {
        const u32 expected = round < rounds_before(first)    ? all
                             : round < rounds_before(second) ? std::min(all, kept)
                                                             : 0;
        REQUIRE(groups_in_round[round] == expected);
        REQUIRE(items_in_round[round] == expected * settings.group_size.x);
      }
    }
}

TEST_CASE("repeat and a worklist carry their state over an offer and an end") {
  constexpr u32 size = 50, rounds = 12, first = 2, second = 7;
  for (const ferry::options& settings : narrow_and_wide)
    for (const u32 kept : {0, 1}) {
      // The listener hears a signal in the round in which another item sends it, or in the next.
      const auto require_end_after_signal = [&](u64 done) {
        const u32 last_signal = kept == 0 ? first : second;
        REQUIRE((done == last_signal + 1 || done == last_signal + 2));
      };
      ferry::buffer<u32> word = signal_word(), cells(size), goes_on(2);
      count_rounds count{cells.subspan(0), rounds, {word.subspan(0), first, second}};
      const auto repeat = [&](size_t from, const stint& plan) {
        return ferry::detail::repeat_persistently(ferry::default_queue(), size, settings, count, from, plan);
      };
      const ferry::detail::round_progress cut = repeat(0, listening(count.host, kept));
      require_end_after_signal(cut.rounds);
      REQUIRE(!cut.finished);
      REQUIRE(all_are(cells, cut.rounds));
      REQUIRE(repeat(cut.rounds, {no_limit}).rounds == rounds - cut.rounds);
      REQUIRE(all_are(cells, rounds));

      word = signal_word();
      cells = ferry::buffer<u32>(size);
      push_again push{{cells.subspan(0), rounds, {word.subspan(0), first, second}}, goes_on.subspan(0)};
      ferry::worklist<u32> list(size);
      fill_with_indices(list);
      const u64 done = stint_taker::take(list, settings, listening(push.count.host, kept), push);
      require_end_after_signal(done);
      REQUIRE(all_are(cells, done));
      REQUIRE(list.size() == size);
      list.drain(settings, round_mode::persistent, push);
      REQUIRE(all_are(cells, rounds));
    }
}

TEST_CASE("a task pool loses no task when its groups leave") {
  for (const ferry::options& settings : narrow_and_wide)
    for (const u32 kept : {0, 1})
      for (const u32 first : {0, 40}) {
        ferry::buffer<u32> word = signal_word(), visits(400);
        walk_tree walk{visits.subspan(0), {word.subspan(0), first}};
        ferry::task_pool<u32> pool(visits.size());
        pool.push(0);
        stint_taker::take(pool, settings, listening(walk.host, kept), walk);
        // The root's own group hears the signal before it shows the children to thieves.
        if (kept == 0 && first == 0) REQUIRE(!pool.empty());
        // The signal stands, and yet each launch gets somewhere.
        for (size_t launches = 0; !pool.empty() && launches < 8; ++launches) {
          const std::vector<u32> before = visits.to_vector();
          stint_taker::take(pool, settings, listening(walk.host, kept), walk);
          REQUIRE(visits.to_vector() != before);
        }
        pool.run(settings, walk);
        REQUIRE(all_are(visits, 1));
      }
}

TEST_CASE("only a normal queue makes way, and only while the device has a high one") {
  ferry::queue normal(ferry::default_device(), ferry::priority::normal);
  REQUIRE(planner::mechanism(normal) == cooperation::off);
  for (const cooperation allowed : {cooperation::off, cooperation::slices, cooperation::signal, cooperation::offer}) {
    ferry::queue urgent = urgent_queue(name_of(allowed));
    REQUIRE(planner::mechanism(urgent) == cooperation::off);
    const cooperation chosen = planner::mechanism(normal);
    REQUIRE(chosen <= allowed);
    REQUIRE(chosen >= std::min(allowed, cooperation::slices));
  }
  const ferry::options unsliced{.time_slice = 0us};
  const stint alone = planner(normal, unsliced).begin();
  REQUIRE(alone.steps == no_limit);
  REQUIRE(!alone.listens());
  require_words(message_of([] { urgent_queue("always"); }), {"FERRY_COOPERATION is 'always'", "'slices'"});
}

TEST_CASE("urgent work signals a stint once, and a second signal recalls the groups") {
  ferry::queue urgent = urgent_queue("offer");
  ferry::queue& normal = ferry::default_queue();
  const cooperation found = planner::mechanism(normal);
  if (!ferry::detail::groups_can_wait(normal)) {
    REQUIRE(found == cooperation::slices);
    return;
  }
  const u32* const word = signal_word(ferry::detail::access::state(normal.device())).data();
  ferry::buffer<u32> data(4);
  const std::function<void()> kinds_of_work[] = {
      [&] { ferry::parallel_for(urgent, data.size(), [&](size_t i) { ++data[i]; }); },
      [&] { ferry::copy(urgent, std::vector<u32>(4), data); }, [&] { const ferry::buffer<u32> cleared(urgent, 4); }};
  for (const auto& work : kinds_of_work)
    for (const cooperation how : {cooperation::slices, cooperation::signal, cooperation::offer}) {
      const u32 expected = how == cooperation::offer ? 2 : how == cooperation::signal;
      u32 earlier = 0;
      auto open = begin_stint(ferry::detail::access::state(normal), how, earlier);
      const auto signals = [&] { return ferry::detail::read_back(normal, word) - earlier; };
      REQUIRE(signals() == 0);
      work();
      work();
      urgent.wait();
      while (signals() < expected) std::this_thread::sleep_for(1ms);
      open.reset();
      work();
      REQUIRE(signals() == expected);
    }
}

TEST_CASE("repeat makes way for a queue of high priority") {
  play_rallies([](rally game) {
    ferry::buffer<u32> cells(20);
    const size_t rounds = ferry::repeat(cells.size(), {.group_size = 1, .time_slice = 0us}, round_mode::persistent,
                                        count_rounds{cells.subspan(0), 1, {}, game});
    if (!all_are(cells, rounds)) throw std::runtime_error("a round was lost or repeated");
  });
}

TEST_CASE("a worklist makes way for a queue of high priority") {
  play_rallies([](rally game) {
    ferry::buffer<u32> cells(20), goes_on(2);
    ferry::worklist<u32> list(cells.size());
    fill_with_indices(list);
    push_again push{{cells.subspan(0), 1, {}, game}, goes_on.subspan(0)};
    const size_t rounds = list.drain({.group_size = 1, .time_slice = 0us}, round_mode::persistent, push);
    if (!all_are(cells, rounds - 1)) throw std::runtime_error("a round was lost or repeated");
  });
}

TEST_CASE("a task pool makes way for a queue of high priority") {
  play_rallies([](rally game) {
    ferry::buffer<u32> visits(100);
    ferry::task_pool<u32> pool(visits.size());
    pool.push(0);
    pool.run({.group_size = 1, .time_slice = 0us}, walk_tree{visits.subspan(0), {}, game});
    if (!all_are(visits, 1)) throw std::runtime_error("a task was lost or repeated");
  });
}

TEST_CASE("a device whose kernels keep missing signals gets slices instead") {
  ferry::queue urgent = urgent_queue("offer");
  ferry::queue& normal = ferry::default_queue();
  const ferry::options settings;
  ferry::buffer<u32> data(4);
  for (int missed = 0; missed < 3; ++missed) {
    planner stints(normal, settings);
    stints.begin();
    ferry::copy(urgent, std::vector<u32>(4), data);
    // A longer sleep does as well.
    std::this_thread::sleep_for(5 * ferry::detail::longest_offer);
    stints.end(true, 1us);
  }
  REQUIRE(planner::mechanism(normal) == cooperation::slices);
}

TEST_CASE("stints of any length share one variant", "[counts][large]") {
  constexpr u32 size = 8;
  ferry::buffer<u32> word = signal_word(), cells(size);
  count_rounds count{cells.subspan(0), no_limit};
  size_t rounds = 0;
  const auto take = [&](u32 steps, u32 period) {
    const stint plan{steps, word.subspan(0), script::earlier, period, period};
    rounds += ferry::detail::repeat_persistently(ferry::default_queue(), size, {}, count, rounds, plan).rounds;
    ferry::detail::finish_builds();
    return ferry::detail::current_statistics().programs();
  };
  // Only a large launch gets a variant. On a GPU, this kernel is one.
  for (int launch = 0; launch < 200; ++launch) take(1, 1);
  const size_t when_hot = take(1, 1);
  for (u32 steps = 2; steps < 8; ++steps) REQUIRE(take(steps, steps) == when_hot);
  REQUIRE(all_are(cells, rounds));
}

TEST_CASE("no launch on a queue of high priority is a contest's trial", "[counts][large]") {
  ferry::queue urgent = urgent_queue("slices");
  ferry::buffer<u32> cells(size_t{1} << 20);
  u32 launches = 0;
  const auto has_contest_ended = [before = ferry::detail::current_statistics().contests_ended] {
    return ferry::detail::current_statistics().contests_ended != before;
  };
  const auto launch = [&](ferry::queue& q) {
    ferry::parallel_for(q, cells.size(), [&](size_t i) { ++cells[i]; });
    q.wait();
    ferry::detail::finish_builds();
    ++launches;
  };
  while (launches < 1500) launch(urgent);
  REQUIRE_FALSE(has_contest_ended());
  while (!has_contest_ended() && launches < 100000) launch(ferry::default_queue());
  REQUIRE(has_contest_ended());
  REQUIRE(all_are(cells, launches));
}
