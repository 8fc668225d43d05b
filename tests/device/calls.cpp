// Functions that stay functions. Each chain here has too many paths to be inlined, of which an item takes a few.
#include "test.hpp"

#include <complex>
#include <functional>

namespace {

constexpr int depth = 14;

u64 mix(u64 x) { return (x ^ x >> 31) * 0x9e3779b97f4a7c15 + 1; }

/// Calls `leaf` once or twice, at the end of one of many paths.
template <int Level, class Leaf, class... Args> auto chain(u64 x, const Leaf& leaf, Args&&... args) {
  if constexpr (Level == 0) {
    return leaf(x, args...);
  } else {
    if (x % 3 == 0) return chain<Level - 1>(mix(x), leaf, args...);
    if (Level == 5) chain<Level - 1>(x + 1, leaf, args...);
    return chain<Level - 1>(mix(x + Level), leaf, args...);
  }
}

constexpr u32 primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

} // namespace

TEST_CASE("one function serves pointers into each kind of memory") {
  const std::vector<u32> captured = sample_values<u32>(8);
  require_host_answers([&](u64 x) {
    u32 own[8] = {1, 2, 3, 4, 5, 6, 7, static_cast<u32>(x)};
    u64 sum = 0;
    const auto add = [](u64 y, const u32* from, u64& to) { return to += from[y % 8]; };
    return chain<depth>(x, add, +own, sum) ^ chain<depth>(x + 1, add, captured.data(), sum) ^
           chain<depth>(x + 2, add, +primes, sum) * 3 ^ sum * 5;
  });
}

TEST_CASE("a function follows stored pointers to its callers' variables, and returns one") {
  struct choice {
    u64 *first, *second;
  };
  std::vector<u64> out(40), expected(out.size());
  const auto step = [](u64 x, u64& captured) {
    u64 own = 7;
    const choice both{&own, &captured};
    const auto pick = [](u64 y, const choice& from) { return y & 64 ? from.first : from.second; };
    *chain<depth>(x, pick, both) += 100;
    captured += own * 1000;
  };
  ferry::parallel_for(out.size(), [&](size_t i) { step(i, out[i]); });
  for (size_t i = 0; i < out.size(); ++i) step(i, expected[i]);
  REQUIRE(out == expected);
}

TEST_CASE("pairs, vectors and wide integers pass to and from functions") {
  require_host_answers([](u64 x) {
    const auto turn = [](u64 y, std::complex<float> z, unsigned __int128 wide) {
      return std::pair(z + static_cast<float>(y % 64), wide * y);
    };
    const auto [z, wide] = chain<depth>(x, turn, std::complex<float>(1, 2), static_cast<unsigned __int128>(x) << 40);
    return static_cast<u64>(z.real() * 10 + z.imag()) ^ static_cast<u64>(wide >> 60);
  });
}

TEST_CASE("a failure ends the item from any depth, with its own line") {
  std::vector<u32> out(64);
  const auto launch = [&](size_t bad) {
    ferry::parallel_items(2, 32, [&, bad](ferry::item<1> it) {
      const auto check = [](u64, size_t item, size_t unwanted) {
        if (item == unwanted) throw std::runtime_error("the unwanted item");
        return 1U;
      };
      const u32 first = chain<depth>(it.global_id(), check, it.global_id(), bad);
      it.barrier();
      out[it.global_id()] = first + 1;
    });
  };
  const std::string line = "calls.cpp:" + std::to_string(__LINE__ - 8);
  require_words(message_of([&] { launch(40); }), {line, "the unwanted item", "item 40"});
  REQUIRE(out[40] == 0);
  launch(64);
  REQUIRE(out == std::vector<u32>(64, 2));
}

TEST_CASE("a group waits for what functions write in its loops") {
  for (const ferry::options& settings : group_sizes()) {
    std::vector<u32> out(50);
    ferry::parallel_groups(1, settings, [&](auto group) {
      u32 shared[50];
      const auto put = [](u64, u32* cells, size_t i) { return cells[i] = static_cast<u32>(i * i); };
      group.parallel_for(50, [&](size_t i) { chain<depth>(i, put, +shared, i); });
      group.parallel_for(50, [&](size_t i) { out[i] = shared[49 - i]; });
    });
    for (u32 i = 0; i < 50; ++i) REQUIRE(out[i] == (49 - i) * (49 - i));
  }
}

TEST_CASE("a recursion's parameters that swap places are not taken for steady ones") {
  struct walk {
    static u64 there(u64 n, u64& a, u64& b, const u64& step) {
      a += step * n;
      return n == 0 ? a : back(n - 1, step, b, a) + there(n / 4, a, b, step);
    }
    static u64 back(u64 n, const u64& step, u64& a, u64& b) { return n == 0 ? b : there(n - 1, a, b, step) ^ a; }
  };
  require_host_answers([](u64 x) {
    u64 a = x, b = 3;
    const u64 step = x >> 40;
    const u64 first = walk::there(x % 9, a, b, step);
    return first + walk::back(x % 5, step + 1, a, b) + a * 3 + b;
  });
}

TEST_CASE("the library's wrappers in a recursion take none of its 64 levels") {
  require_host_answers([](u64 x) {
    std::function<u64(u64)> sum_to;
    sum_to = [&sum_to](u64 n) { return n == 0 ? 0 : n + sum_to(n - 1); };
    return sum_to(x % 60);
  });
}
