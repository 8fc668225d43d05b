// Buffers, copies and queues.
#include "test.hpp"

#include <malloc.h>
#include <thread>

TEST_CASE("a buffer starts as zeros or as a copy, and only moves") {
  ferry::buffer<short> zeros(3);
  const ferry::buffer<int> none(0), copied(std::vector{1, 2, 3});
  REQUIRE((zeros.to_vector() == std::vector<short>(3) && none.to_vector().empty() &&
           copied.to_vector() == std::vector{1, 2, 3}));
  REQUIRE(copied.end() - copied.begin() == 3);
  STATIC_REQUIRE(!std::is_copy_constructible_v<ferry::buffer<int>>);
  const short* address = zeros.data();
  const ferry::buffer<short> moved = std::move(zeros);
  REQUIRE((moved.data() == address && moved.size() == 3));

  struct alignas(512) page {
    char first;
  };
  REQUIRE(reinterpret_cast<size_t>(ferry::buffer<page>(2).data()) % 512 == 0);
  REQUIRE(ferry::buffer<bool>(2).to_vector() == std::vector{false, false});
}

TEST_CASE("misusing a buffer is an error") {
  ferry::buffer<int> values(4);
  std::vector<int> larger(5);
  require_words(message_of([&] { values[0] = 1; }), {"to_vector"});
  require_words(message_of([&] { values.subspan(2, 3); }), {"past the end"});
  require_words(message_of([&] { ferry::copy(larger, values); }), {"20", "16"});
  require_words(message_of([&] { ferry::copy(std::span(values.data(), 5), larger); }), {"past the end"});
  require_words(message_of([] { ferry::buffer<int>(-1).size(); }), {"negative"});
  const size_t limit = ferry::default_device().limits().max_allocation;
  require_words(message_of([&] { ferry::buffer<char>(limit + 1).size(); }),
                {std::to_string(limit + 1), std::to_string(limit)});
  require_words(message_of([] { ferry::buffer<u64>(size_t{1} << 62).size(); }), {"more than"});
}

TEST_CASE("copy moves bytes between any two ranges") {
  std::vector<int, ferry::pinned_allocator<int>> pinned{1, 2, 3, 4, 5};
  ferry::buffer<int> a(5), b(5);
  std::vector<int> host(5), second(5);
  ferry::copy_async(pinned, a);
  ferry::copy(a.subspan(0, 3), a.subspan(1));
  ferry::copy(a.subspan(1), b);
  ferry::copy_async(b, host);
  ferry::copy(host, second);
  REQUIRE(second == std::vector{1, 2, 3, 5, 0});
  ferry::parallel_for(5, [&](size_t i) { pinned[i] += b[i]; });
  REQUIRE(pinned[3] == 9);
}

TEST_CASE("pairs and tuples are copied, though they are not trivially copyable") {
  using entry = std::tuple<std::pair<int, char>, double>;
  const std::vector<entry> entries{{{1, 'a'}, 0.5}, {{2, 'b'}, 1.5}};
  REQUIRE((ferry::buffer(entries).to_vector() == entries));
}

TEST_CASE("destroying a buffer that pending work uses is safe") {
  const size_t n = is_interpreter() ? 50 : 1000;
  ferry::buffer<int> total(n);
  for (int round = 1; round <= 100; ++round) {
    ferry::buffer<int> temporary(n);
    ferry::parallel_for(n, [&](size_t i) { temporary[i] = round; });
    ferry::parallel_for(n, [&](size_t i) { total[i] += temporary[i]; });
  }
  REQUIRE(total.to_vector() == std::vector(n, 5050));
}

TEST_CASE("work waits for conflicting work on another queue") {
  ferry::queue first, second;
  constexpr size_t n = 500;
  ferry::buffer<u32> a(first, n), b(second, n);
  u32 expected = 0;
  for (int round = 0; round < 20; ++round) {
    ferry::parallel_for(first, n, [&](size_t i) { a[i] = b[i] * 3 + 1; });
    ferry::parallel_for(second, n, [&](size_t i) { b[i] = a[n - 1 - i] + 2; });
    expected = expected * 3 + 3;
  }
  REQUIRE(b.to_vector() == std::vector(n, expected));

  ferry::parallel_for(first, n, [&](size_t i) {
    if (i == 3) throw std::runtime_error("spoilt");
    a[i] = 0;
  });
  require_words(message_of([&] { a.to_vector(); }), {"spoilt"});
}

TEST_CASE("threads share a queue or have their own", "[large]") {
  std::vector<std::vector<int>> results(4, std::vector<int>(100));
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (int t = 0; t < 4; ++t)
      threads.emplace_back([&mine = results[t], t] {
        ferry::queue q = t % 2 == 0 ? ferry::default_queue() : ferry::queue{};
        for (int round = 0; round < 50; ++round) ferry::parallel_for(q, mine.size(), [&](size_t i) { mine[i] += t; });
      });
  }
  for (int t = 0; t < 4; ++t) REQUIRE(results[t] == std::vector(100, 50 * t));
}

TEST_CASE("launching builds once, and keeps no memory", "[large]") {
  ferry::buffer<int> count(1);
  const auto launch_many = [&] {
    for (int i = 1; i <= 20000; ++i) {
      ferry::parallel_for(1, [&](size_t at) { ++count[at]; });
      if (i % 100 == 0) ferry::default_queue().wait();
    }
  };
  launch_many();
  const size_t heap = mallinfo2().uordblks, builds = ferry::detail::current_statistics().programs();
  launch_many();
  REQUIRE(mallinfo2().uordblks < heap + 20000 * 8);
  REQUIRE(ferry::detail::current_statistics().programs() == builds);
  REQUIRE(count.to_vector()[0] == 40000);
}
