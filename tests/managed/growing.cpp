// With ferry-managed, what a kernel allocates may outlive it, and it may free what the host has allocated.
#include "test.hpp"

#include <ferry/runtime/heap/heap.hpp>

#include <cstring>
#include <malloc.h>
#include <map>
#include <memory>

TEST_CASE("containers grow over several launches, and the host changes and frees them between") {
  std::vector<std::vector<u32>> rows(200), expected(rows.size());
  const auto append = [](std::vector<u32>& row, size_t i, u32 round) {
    for (size_t k = 0; k < (i + round) % 7; ++k) row.push_back(round * 100 + (row.empty() ? 0 : row.front() % 10));
  };
  for (u32 round = 1; round <= 6; ++round) {
    ferry::parallel_for(rows.size(), [&, round](size_t i) { append(rows[i], i, round); });
    for (size_t i = 0; i < rows.size(); ++i) append(expected[i], i, round);
    // In the other rounds, the next launch must find the new blocks though the host has looked at nothing.
    if (round % 3 != 0) continue;
    REQUIRE(rows == expected);
    for (auto* all : {&rows, &expected}) {
      (*all)[3].resize(5000, 7);
      (*all)[4] = {};
      (*all)[5].shrink_to_fit();
    }
  }
}

TEST_CASE("one item resizes the captured containers themselves") {
  std::vector<u32> numbers{1, 2};
  numbers.reserve(4);
  std::string text = "short";
  ferry::vector<u32> own;
  for (u32 round = 0; round < 5; ++round)
    ferry::parallel_for(1, [&, round](size_t) {
      numbers.push_back(numbers.back() + round);
      text += " more";
      own.push_back(round);
    });
  REQUIRE(numbers == std::vector<u32>{1, 2, 2, 3, 5, 8, 12});
  REQUIRE(text == "short more more more more more");
  REQUIRE(own == ferry::vector<u32>{0, 1, 2, 3, 4});
}

TEST_CASE("the host's library goes on with a map that a kernel has changed", "[large]") {
  std::vector<std::map<u32, u32>> maps(30);
  for (auto& one : maps)
    for (u32 key = 0; key < 50; key += 3) one[key] = 0;
  auto expected = maps;
  const auto toggle = [](std::map<u32, u32>& one, size_t seed) {
    for (u32 step = 0; step < 200; ++step)
      if (const auto [at, is_new] = one.emplace((seed + 7) * step * step % 61, step); !is_new) one.erase(at);
  };
  ferry::parallel_for(maps.size(), [&](size_t i) { toggle(maps[i], i); });
  for (size_t i = 0; i < maps.size(); ++i) {
    toggle(maps[i], i + 1);
    toggle(expected[i], i);
    toggle(expected[i], i + 1);
  }
  REQUIRE(maps == expected);
}

TEST_CASE("realloc works on either side's blocks") {
  std::vector<char*> texts(50);
  for (char*& text : texts) text = std::strcpy(static_cast<char*>(std::malloc(8)), "host");
  ferry::parallel_for(texts.size(), [&](size_t i) {
    char* const longer = static_cast<char*>(std::realloc(texts[i], 100 + i));
    if (longer) std::strcpy(longer + 4, ", device");
    texts[i] = longer;
  });
  for (size_t i = 0; i < texts.size(); ++i) {
    REQUIRE(malloc_usable_size(texts[i]) >= 100 + i);
    const std::unique_ptr<char, decltype(&std::free)> moved(static_cast<char*>(std::realloc(texts[i], 100000)),
                                                            std::free);
    REQUIRE(std::string(moved.get()) == "host, device");
  }
}

TEST_CASE("a kernel replaces objects that the host made, and the host destroys the kernel's") {
  struct part {
    part(u32 value, u32& ends) : value(value), ends(ends) {}
    ~part() { std::atomic_ref(ends).fetch_add(value); }
    u32 value;
    u32& ends;
  };
  const auto ends = std::make_unique<u32>(0);
  std::vector<std::shared_ptr<part>> parts(20);
  for (auto& one : parts) one = std::make_shared<part>(1, *ends);
  ferry::parallel_for(parts.size(), [&](size_t i) { parts[i] = std::make_shared<part>(100, parts[i]->ends); });
  REQUIRE(*ends == 20);
  parts.clear();
  REQUIRE(*ends == 2020);
}

TEST_CASE("containers stay whole when the heap runs out") {
  std::vector<std::vector<u32>> rows(64, {1, 2, 3});
  setenv("FERRY_HEAP_SIZE", "1", 1);
  const auto grow = [&] { ferry::parallel_for(rows.size(), [&](size_t i) { rows[i].reserve(10000); }); };
  require_words(message_of(grow), {"FERRY_HEAP_SIZE"});
  unsetenv("FERRY_HEAP_SIZE");
  REQUIRE(rows == std::vector<std::vector<u32>>(64, {1, 2, 3}));
  grow();
  for (const std::vector<u32>& row : rows) REQUIRE(row.capacity() >= 10000);
}

TEST_CASE("the memory of a kernel's blocks is given back with the last of them") {
  std::vector<u32*> blocks(10);
  ferry::parallel_for(blocks.size(), [&](size_t i) { blocks[i] = new u32(static_cast<u32>(i)); });
  const auto address = reinterpret_cast<std::uintptr_t>(blocks[0]);
  const auto is_in_use = [=] { return !ferry::detail::managed_heap::instance().block_at(address).empty(); };
  for (size_t i = 0; i < blocks.size(); ++i) {
    REQUIRE(is_in_use());
    REQUIRE(*blocks[i] == i);
    if (i + 1 != blocks.size()) delete blocks[i];
  }
  delete blocks.back();
  const bool stays = is_in_use();
  REQUIRE_FALSE(stays);
}
