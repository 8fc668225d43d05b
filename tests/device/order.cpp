// What a launch owes to other work: the queue's order, other threads' bytes, and other threads' failures.
#include "test.hpp"

#include <future>
#include <thread>

namespace {

using pinned_numbers = std::vector<u32, ferry::pinned_allocator<u32>>;

/// Fills the buffer with `value`, slowly enough for the host to run ahead.
void fill_slowly(ferry::queue& q, ferry::buffer<u32>& cells, u32 value) {
  ferry::parallel_for(q, cells.size(), [&cells, value](size_t i) {
    u32 odd = value;
    for (int step = 0; step < 500; ++step) odd = odd * odd | 1;
    cells[i] = odd % 2 * value;
  });
}

/// Returns early. The kernel fails after it has written the first cell.
void spoil(ferry::queue& q, ferry::buffer<int>& cells) {
  ferry::parallel_for(q, 1, [&cells](size_t) {
    if (++cells[0] > 0) throw std::runtime_error("spoilt");
  });
}

std::string message_from(auto action) {
  try {
    action();
  } catch (const ferry::error& problem) {
    return problem.what();
  }
  return "no error";
}

/// Runs `first` and then `last` in another thread, and `between` in this one.
void interleave(auto first, auto between, auto last) {
  std::promise<void> first_is_done, between_is_done;
  const std::jthread other([&] {
    first();
    first_is_done.set_value();
    between_is_done.get_future().wait();
    last();
  });
  first_is_done.get_future().wait();
  between();
  between_is_done.set_value();
}

} // namespace

TEST_CASE("a launch sees what an earlier copy_async brings to the host") {
  ferry::queue q;
  ferry::buffer<u32> made(q, 64), seen(q, 3);
  pinned_numbers landed(made.size());
  const u32& first = landed[0];
  const std::vector<std::span<const u32>> views{landed};
  for (u32 round = 1; round <= 5; ++round) {
    const auto start = [&](u32 value) {
      fill_slowly(q, made, value);
      ferry::copy_async(q, made, landed);
    };
    start(round);
    ferry::parallel_for(q, 1, [&](size_t) { seen[0] = landed[63]; });
    start(10 * round);
    ferry::parallel_for(q, 1, [&](size_t) { seen[1] = first; });
    start(100 * round);
    ferry::parallel_for(q, 1, [&](size_t i) { seen[2] = views[i][5]; });
    REQUIRE(seen.to_vector() == std::vector{round, 10 * round, 100 * round});

    start(1000 * round);
    ferry::copy(q, std::span(landed).first(3), seen);
    REQUIRE(seen.to_vector() == std::vector(3, 1000 * round));
  }
}

TEST_CASE("bytes that a kernel does not write keep what another thread writes", "[large]") {
  // Packed with others, sent alone, and staged.
  const size_t size = GENERATE(100, 100000, 3000000);
  std::vector<u32> cells(size);
  std::vector<unsigned char> bytes(4 * size);
  std::atomic<bool> done = false;
  u32 ticks = 0;
  constexpr u32 rounds = 20;
  {
    const std::jthread ticker([&] {
      for (; !done; ++ticks) {
        ++std::atomic_ref(cells[1]);
        ++std::atomic_ref(bytes[1]);
      }
    });
    for (u32 round = 0; round < rounds; ++round) {
      ferry::parallel_for(size / 2, [&](size_t i) { ++cells[2 * i]; });
      ferry::parallel_for(size, [&](size_t i) { ++bytes[2 * i]; });
    }
    done = true;
  }
  REQUIRE((cells[0] == rounds && cells[size - 2] == rounds && bytes[2] == rounds));
  REQUIRE(cells[1] == ticks);
  REQUIRE(bytes[1] == ticks % 256);
}

TEST_CASE("a failure is raised in the thread whose launch it was", "[large]") {
  ferry::queue q;
  ferry::buffer<int> spoilt(q, 1), sound(q, 1);
  std::vector<int> own(1);
  std::string unrelated, owner;
  interleave([&] { spoil(q, spoilt); },
             [&] {
               unrelated = message_from([&] {
                 ferry::parallel_for(q, 1, [&](size_t i) { own.at(i) = sound[i] + 1; });
                 ferry::copy(q, sound, own);
               });
             },
             [&] { owner = message_from([&] { q.wait(); }); });
  REQUIRE(unrelated == "no error");
  require_words(owner, {"spoilt"});
}

TEST_CASE("each thread that waits for the queue, or uses the results, hears of it once too", "[large]") {
  const bool uses_results = GENERATE(false, true);
  ferry::queue q;
  ferry::buffer<int> spoilt(q, 1), derived(q, 1);
  const auto look = [&] {
    if (!uses_results) return q.wait();
    ferry::parallel_for(q, 1, [&](size_t i) { derived[i] = spoilt[i]; });
    derived.to_vector();
  };
  std::string first, second, newcomer, owner;
  interleave([&] { spoil(q, spoilt); },
             [&] {
               first = message_from(look);
               second = message_from(look);
               std::thread([&] { newcomer = message_from(look); }).join();
             },
             [&] { owner = message_from([&] { q.wait(); }); });
  require_words(first, {"spoilt"});
  REQUIRE(second == "no error");
  require_words(newcomer, {"spoilt"});
  require_words(owner, {"spoilt"});
}

TEST_CASE("the failure of a thread that has ended is for the next to wait", "[large]") {
  ferry::queue q;
  ferry::buffer<int> spoilt(q, 1);
  std::thread([&] { spoil(q, spoilt); }).join();
  require_words(message_from([&] { q.wait(); }), {"spoilt"});
  REQUIRE(message_from([&] { q.wait(); }) == "no error");
}

TEST_CASE("a call that waits keeps its failure from every other thread", "[large]") {
  ferry::queue q;
  std::atomic<bool> done = false;
  int strays = 0, raised = 0;
  constexpr int rounds = 200;
  {
    const std::jthread bystander([&] {
      while (!done) strays += message_from([&] { q.wait(); }) != "no error";
    });
    const std::vector<int> three(3);
    for (int round = 0; round < rounds; ++round)
      raised += message_from([&] {
                  ferry::parallel_reduce(q, 4, 0, std::plus<>{}, [&](size_t i) { return three.at(i); });
                }) != "no error";
    done = true;
  }
  REQUIRE((raised == rounds && strays == 0));
}

TEST_CASE("the atomics of two threads' launches combine on one host variable", "[large]") {
  std::atomic<u32> count{0};
  const auto count_up = [&] {
    for (int round = 0; round < 20; ++round) ferry::parallel_for(20000, [&](size_t) { ++count; });
  };
  std::thread other(count_up);
  count_up();
  other.join();
  REQUIRE(count == 800000);
}
