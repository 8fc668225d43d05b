// ferry::vector and its companions, in the plain package.
#include "traffic.hpp"

#include <ferry/algorithm.hpp>

#include <algorithm>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

namespace {

/// Of whole chunks and a bit.
const size_t count = is_interpreter() ? 3000 : 16 * chunk_bytes / sizeof(u32) + 5;

void add(std::span<u32> values, u32 step, ferry::queue& q = ferry::default_queue()) {
  ferry::parallel_for(q, values.size(), [values, step](size_t i) { values[i] += step; });
}

void add_from(std::span<u32> to, std::span<const u32> from, ferry::queue& q = ferry::default_queue()) {
  ferry::parallel_for(q, to.size(), [to, from](size_t i) { to[i] += from[i]; });
}

void add_through(u32* values, size_t size) {
  ferry::parallel_for(size, [=](size_t i) { values[i] += 1; });
}

bool all_are(std::span<const u32> values, u32 wanted) {
  return std::ranges::all_of(values, [&](u32 x) { return x == wanted; });
}

} // namespace

TEST_CASE("a vector stays on the device, and only what the host touches moves") {
  ferry::vector<u32> values(count, 1);
  traffic moved;
  for (int step = 0; step < 10; ++step) add(values, 1);
  moved.require(17, 0);
  REQUIRE(values[count / 2] == 11);
  moved.require(0, 1);
  add(values, 1);
  moved.require(0, 0);
  values[count / 2] = 0;
  add(values, 1);
  moved.require(1, 1);
  REQUIRE(std::exchange(values[count / 2], 13) == 1);
  REQUIRE(all_are(values, 13));
}

TEST_CASE("what a kernel only reads, the host can read for nothing, and write") {
  ferry::vector<u32> from(count, 2), to(count);
  add_from(to, from);
  traffic moved;
  REQUIRE(all_are(from, 2));
  add_from(to, from);
  moved.require(0, 0);
  // The last launch may not have started yet.
  std::ranges::fill(from, 5);
  add_from(to, from);
  REQUIRE(all_are(to, 9));
}

TEST_CASE("launches over vectors are replayed", "[counts]") {
  ferry::vector<u32> values(is_interpreter() ? 100 : 3000);
  const auto planned = [] { return ferry::detail::current_statistics().launches_planned; };
  for (int step = 0; step < 30; ++step) add(values, 1);
  const size_t before = planned();
  for (u32 step = 31; step <= 60; ++step) {
    add(values, 1);
    if (step % 10 == 0) REQUIRE(values[7]++ == step + (step - 31) / 10);
  }
  if (keeps_copies()) REQUIRE(planned() - before == 2);
  REQUIRE(values[8] == 60);
}

TEST_CASE("a raw pointer into a vector reaches all of it") {
  ferry::vector<u32> values(count), few(10);
  add_through(values.data() + 5, count - 5);
  add_through(few.data(), few.size());
  const u32* end = values.data() + count;
  ferry::parallel_for(few.size(), [&few, end](size_t i) { few[i] += end[-1 - static_cast<int>(i)]; });
  REQUIRE((values[4] == 0 && all_are(std::span(values).subspan(5), 1) && all_are(few, 2)));
}

TEST_CASE("memory that is freed while a kernel uses it can be used again at once") {
  for (u32 round = 1; round <= 20; ++round) {
    ferry::vector<u32> values(round % 2 == 0 ? count : 100, round);
    add_through(values.data(), values.size());
    if (round % 4 < 2) continue;
    values.resize(values.size() + 1000, round + 1);
    add_through(values.data(), values.size());
    REQUIRE(all_are(values, round + 2));
  }
}

TEST_CASE("queues share a vector in the order of their launches") {
  ferry::vector<u32> a(count, 1), b(count, 1);
  ferry::queue first, second;
  for (int round = 0; round < 10; ++round) {
    add_from(a, b, first);
    add_from(b, a, second);
  }
  add(std::span(a).first(count / 2), 1, first);
  add(std::span(a).subspan(count / 2), 1, second);
  REQUIRE((all_are(a, 10947) && all_are(b, 17711)));
}

TEST_CASE("all devices and the host share a vector") {
  ferry::vector<u32> values(count);
  std::vector<ferry::device> all = ferry::devices();
  std::erase_if(all, [](ferry::device one) { return one.platform_name() != ferry::default_device().platform_name(); });
  all.push_back(ferry::host_device());
  std::vector<ferry::queue> queues(all.begin(), all.end());
  for (int round = 0; round < 3; ++round) {
    for (ferry::queue& q : queues) add(values, 1, q);
    // The two halves meet inside a chunk.
    add(std::span(values).first(count / 2), 10, queues.front());
    add(std::span(values).subspan(count / 2), 10, queues[1]);
  }
  REQUIRE(all_are(values, 3 * (all.size() + 10)));
}

TEST_CASE("threads never see half a chunk") {
  ferry::vector<u32> values(count);
  std::atomic<int> wrong = 0;
  for (u32 round = 1; round <= 10; ++round) {
    add(values, 1);
    const auto look = [&] { wrong += values[count - 6] != round || !all_are(values, round); };
    const std::jthread threads[] = {std::jthread(look), std::jthread(look), std::jthread(look)};
  }
  REQUIRE(wrong == 0);
}

TEST_CASE("another thread may write beside a kernel's elements") {
  for (const size_t size : {size_t{100}, count}) {
    ferry::vector<u32> values(size + 1);
    std::atomic<bool> is_over = false;
    u32 writes = 0;
    std::thread neighbour([&] {
      for (; !is_over; ++writes, std::this_thread::yield())
        *static_cast<volatile u32*>(&values[size]) = values[size] + 1;
    });
    for (int round = 0; round < 40; ++round) add(std::span(values).first(size), 1);
    is_over = true;
    neighbour.join();
    REQUIRE((values[size] == writes && all_are(std::span(values).first(size), 40)));
  }
}

TEST_CASE("a small vector that the host keeps using travels instead") {
  ferry::vector<u32> few(10), neighbour(count);
  add(neighbour, 1);
  REQUIRE(all_are(neighbour, 1));
  for (u32 round = 1; round <= 20; ++round) {
    add(few, 1);
    REQUIRE(few[3] == round);
  }
  const size_t before = ferry::detail::current_statistics().bytes_to_host;
  add(few, 1);
  REQUIRE(few[3] == 21);
  REQUIRE(ferry::detail::current_statistics().bytes_to_host - before < 1000);
}

TEST_CASE("a launch that can fail raises its failure at once") {
  ferry::vector<u32> values(100);
  const auto overrun = [&] { ferry::parallel_for(101, [&](size_t i) { values.at(i) = 1; }); };
  REQUIRE_THROWS_AS(overrun(), ferry::error);
  REQUIRE_THROWS_AS(overrun(), ferry::error);
}

TEST_CASE("copies and algorithms leave a vector on the device") {
  const std::vector<u32> shuffled = sample_values<u32>(count, 1000);
  ferry::vector<u32> values(shuffled.begin(), shuffled.end());
  ferry::buffer<u32> kept(count);
  add(values, 1);
  traffic moved;
  ferry::sort(values);
  ferry::copy(values, kept);
  add(values, 5);
  ferry::copy_async(kept, values);
  moved.require(0, 0);
  ferry::default_queue().wait();

  std::vector<u32> expected = shuffled;
  std::ranges::sort(expected);
  REQUIRE(std::ranges::equal(values, expected, {}, {}, [](u32 x) { return x + 1; }));
  // Now it is at home, but protected.
  ferry::copy(std::span(values).first(7), kept.subspan(9));
  ferry::vector<u32> fresh(count);
  ferry::copy_async(kept, fresh);
  add(fresh, 1);
  REQUIRE((fresh[9] == expected[0] + 2 && fresh.back() == expected.back() + 2));
}

TEST_CASE("prefetch moves a vector ahead of need") {
  ferry::vector<u32> values(count, 1);
  traffic moved;
  ferry::prefetch(values, ferry::default_device());
  moved.require(17, 0);
  add(values, 1);
  ferry::prefetch(values, ferry::host_device());
  moved.require(0, 17);
  REQUIRE(all_are(values, 2));
  std::vector<u32> unmanaged(count);
  ferry::prefetch(unmanaged);
  moved.require(0, 0);
}

TEST_CASE("pinned elements are never protected, and kernels still reach them") {
  ferry::vector<u32> values(count, 1);
  add(values, 1);
  const std::span<u32> part = std::span(values).subspan(count / 2, 100);
  {
    const auto guard = ferry::pin(part);
    add(values, 1);
    REQUIRE(is_open_to_system(part.data()));
    part[0] += 10;
    add(values, 1);
    REQUIRE(std::exchange(part[0], 4) == 14);
  }
  add(values, 1);
  REQUIRE(is_open_to_system(part.data()) == !keeps_copies());
  REQUIRE(all_are(values, 5));
}

TEST_CASE("a vector goes straight to the C library") {
  ferry::vector<u32> made(count, 1), loaded(count);
  add(made, 1);
  add(loaded, 7);
  std::FILE* file = std::tmpfile();
  REQUIRE((std::fwrite(made.data(), sizeof(u32), count, file) == count && std::fflush(file) == 0));
  REQUIRE(pread(fileno(file), loaded.data(), count * sizeof(u32), 0) == static_cast<ssize_t>(count * sizeof(u32)));
  std::fclose(file);
  add_from(made, loaded);
  REQUIRE(all_are(made, 4));
}

TEST_CASE("manage makes other memory reachable for a while") {
  constexpr size_t size = 3000;
  void* mapped = mmap(nullptr, size * sizeof(u32), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  auto* values = static_cast<u32*>(mapped);
  const auto use_it = [&] { add_through(values + 1, size - 1); };
  require_words(message_of(use_it), {"'values'", "unknown extent", "ferry-managed", "ferry::manage"});
  {
    const auto guard = ferry::manage(values, size * sizeof(u32));
    use_it();
  }
  require_words(message_of(use_it), {"unknown extent"});
  REQUIRE((values[0] == 0 && all_are({values + 1, size - 1}, 1)));
  munmap(mapped, size * sizeof(u32));
  require_words(message_of([&] { const auto guard = ferry::manage(values, 8); }), {"not all readable"});
}

TEST_CASE("stored pointers lead into vectors") {
  std::vector<ferry::vector<u32>> rows(40, ferry::vector<u32>(50, 1));
  ferry::vector<u32*> starts;
  for (ferry::vector<u32>& row : rows) starts.push_back(row.data());
  u32* const* table = starts.data();
  for (int round = 0; round < 2; ++round) {
    ferry::parallel_for(rows.size(), [&](size_t i) { rows[i][i] += 1; });
    ferry::parallel_for(rows.size(), [table](size_t i) { table[i][i] *= 2; });
  }
  for (size_t i = 0; i < rows.size(); ++i) REQUIRE((rows[i][i] == 10 && rows[i][49] == 1));
}

TEST_CASE("the allocator aligns, and refuses what cannot be had") {
  struct alignas(256) wide {
    u32 value;
  };
  const ferry::vector<wide> aligned(3);
  REQUIRE(reinterpret_cast<std::uintptr_t>(aligned.data()) % alignof(wide) == 0);
  REQUIRE_THROWS_AS(ferry::managed_allocator<u32>().allocate(size_t{1} << 60), std::bad_alloc);
  REQUIRE_THROWS_AS(ferry::managed_allocator<u32>().allocate(size_t{1} << 63), std::bad_alloc);
}
