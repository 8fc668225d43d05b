// Kernels that allocate for their own use. tests/managed/growing.cpp has those whose blocks outlive them.
#include "test.hpp"

#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <unordered_map>

namespace {

u64 mix(u64 hash, u64 value) { return (hash ^ value) * 0x9e3779b97f4a7c15 + (hash >> 29); }

/// Sets FERRY_HEAP_SIZE while it lives.
struct heap_limit {
  explicit heap_limit(const char* mebibytes) { setenv("FERRY_HEAP_SIZE", mebibytes, 1); }
  ~heap_limit() { unsetenv("FERRY_HEAP_SIZE"); }
};

/// Each item fills so many blocks in turn, and counts the words that it finds changed.
u32 churn(size_t items, size_t rounds, size_t words) {
  std::vector<u32> wrong(items);
  ferry::parallel_for(items, [&, rounds, words](size_t i) {
    for (size_t round = 0; round < rounds; ++round) {
      const size_t size = 1 + (i + round) % words;
      volatile u32* const block = new u32[size];
      for (size_t k = 0; k < size; ++k) block[k] = static_cast<u32>(i + k);
      for (size_t k = 0; k < size; ++k) wrong[i] += block[k] != i + k;
      delete[] block;
    }
  });
  return std::accumulate(wrong.begin(), wrong.end(), 0U);
}

} // namespace

TEST_CASE("vectors and strings") {
  require_host_answers([](u64 x) {
    std::vector<std::string> words(1);
    for (; x != 0; x /= 11)
      if (x % 11 == 10)
        words.push_back(words.front() + " and then " + std::to_string(x));
      else
        words.back() += static_cast<char>('a' + x % 11);
    u64 hash = 0;
    for (const std::string& word : words) hash = mix(hash, std::hash<std::string>()(word));
    return hash;
  });
}

TEST_CASE("a map stays in order and in balance as it gains and loses nodes", "[large]") {
  require_host_answers([](u64 x) {
    std::map<u32, u32> counts;
    u64 hash = 0;
    for (u32 step = 0; step < 400; ++step) {
      x = mix(x, step);
      if (const auto [at, is_new] = counts.emplace(x >> 58, step); !is_new) counts.erase(at);
      if (!counts.empty()) hash = mix(hash, counts.begin()->first * 64 + counts.rbegin()->first);
    }
    for (const auto& [key, step] : counts) hash = mix(hash, key * 1000 + step);
    return hash;
  });
}

TEST_CASE("hash tables have the host's order, and lists and deques work", "[large]") {
  require_host_answers([](u64 x) {
    std::unordered_map<u32, u32> table;
    std::list<u32> first, second;
    std::deque<u64> queue;
    for (u32 step = 0, steps = x % 90; step < steps; ++step) {
      x = mix(x, step);
      table[x >> 50] = step;
      (x & 256 ? first : second).push_back(step);
      queue.push_front(x);
    }
    if (!first.empty()) first.pop_front();
    first.reverse();
    first.swap(second);
    first.splice(first.begin(), second);
    u64 hash = table.bucket_count() + (queue.empty() ? 0 : queue[queue.size() / 2]);
    for (const auto& [key, step] : table) hash = mix(hash, step);
    for (const u32 step : first) hash = mix(hash, step);
    return hash;
  });
}

TEST_CASE("the C library's functions, and any alignment") {
  struct alignas(256) wide {
    u64 value;
  };
  require_host_answers([](u64 x) {
    const size_t count = 1 + x % 9;
    auto* numbers = static_cast<u64*>(std::calloc(count, sizeof(u64)));
    numbers[x / 9 % count] = x;
    auto* const moved = static_cast<u64*>(std::realloc(numbers, 50 * count * sizeof(u64)));
    if (!moved) std::abort();
    u64 hash = 0;
    for (size_t i = 0; i < count; ++i) hash = mix(hash, moved[i]);
    std::free(moved);
    std::free(nullptr);
    const std::vector<wide> far(count, wide{x});
    const wide* volatile const seen = far.data();
    return hash + far.back().value + reinterpret_cast<std::uintptr_t>(seen) % alignof(wide);
  });
}

TEST_CASE("a shared_ptr that a kernel makes ends with its last owner", "[atomics64]") {
  struct counted {
    explicit counted(u64& ends) : ends(ends) {}
    ~counted() { ends += 10; }
    u64& ends;
  };
  require_host_answers([](u64 x) {
    u64 ends = 0;
    auto first = std::make_shared<counted>(ends);
    const std::weak_ptr<counted> watcher = first;
    auto second = x & 1 ? first : nullptr;
    first.reset();
    const u64 before = ends + watcher.expired();
    second.reset();
    return before * 100 + ends;
  });
}

TEST_CASE("arrays of variable length") {
  require_host_answers([](u64 x) {
    u64 hash = 0;
    for (size_t size = 1 + x % 7; size < 40; size += 9) {
#pragma clang diagnostic ignored "-Wvla-extension"
      u64 cells[size];
      for (size_t i = 0; i < size; ++i) cells[i] = x = mix(x, i);
      hash = mix(hash, cells[x % size]);
    }
    return hash;
  });
}

TEST_CASE("a group shares what its serial code allocates") {
  for (const ferry::options& settings : group_sizes()) {
    std::vector<u32> sums(5);
    ferry::parallel_groups(sums.size(), settings, [&](auto group) {
      const size_t size = 100 + group.group_id();
      std::vector<u32> cells(size, 1);
      group.parallel_for(size, [&](size_t i) { cells[i] += static_cast<u32>(i); });
      sums[group.group_id()] = group.reduce(size, 0U, std::plus<>(), [&](size_t i) { return cells[size - 1 - i]; });
    });
    for (u32 i = 0; i < sums.size(); ++i) REQUIRE(sums[i] == (100 + i) * (101 + i) / 2);
  }
}

TEST_CASE("freed memory is used again, by no two items at once", "[large]") {
  // Ten times the heap in all.
  const heap_limit small("16");
  REQUIRE(churn(4096, 100, 200) == 0);
}

TEST_CASE("running out names the setting, and the queue goes on") {
  const auto leak = [](size_t items, size_t bytes) {
    std::vector<u32> out(items);
    ferry::parallel_for(items, [&, bytes](size_t i) {
      volatile auto* const block = static_cast<char*>(std::malloc(bytes));
      block[0] = 1;
      out[i] = block[0]; // NOLINT(clang-analyzer-unix.Malloc): the launch's end frees it.
    });
    return out.back();
  };
  const heap_limit small("1");
  require_words(message_of([&] { leak(64, 30000); }), {"allocation.cpp", "ran out of memory", "FERRY_HEAP_SIZE"});
  require_words(message_of([&] { leak(1, ~size_t{0} - 3); }), {"FERRY_HEAP_SIZE"});
  // What one launch leaks, the next has again.
  for (int launch = 0; launch < 3; ++launch) REQUIRE(leak(20, 30000) == 1);
  const heap_limit wrong("0");
  require_words(message_of([&] { leak(1, 1); }), {"FERRY_HEAP_SIZE is '0'"});
}

TEST_CASE("without ferry-managed, no block passes between a kernel and the host") {
  // Through a stored pointer, only the launch can tell.
  std::vector<std::unique_ptr<std::vector<u32>>> rows;
  rows.push_back(std::make_unique<std::vector<u32>>(2, 1));
  rows.push_back(std::make_unique<std::vector<u32>>());
  const auto grow = [&](size_t row) { ferry::parallel_for(1, [&, row](size_t) { rows[row]->push_back(3); }); };
  require_words(message_of([&] { grow(0); }), {"freed memory that it had not allocated", "ferry-managed"});
  require_words(message_of([&] { grow(1); }), {"a pointer to its own allocation", "ferry-managed"});
  REQUIRE(*rows[0] == std::vector<u32>{1, 1});
  REQUIRE(rows[1]->empty());
}

TEST_CASE("freeing a block twice is a failure") {
  const auto twice = [] {
    ferry::parallel_for(1, [](size_t) {
      void* volatile const block = std::malloc(8);
      std::free(block);
      std::free(block); // NOLINT(clang-analyzer-unix.Malloc)
    });
  };
  require_words(message_of(twice), {"freed a block twice"});
}
