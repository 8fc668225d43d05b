// Other iterators than a vector's, and other elements than numbers.
#include "compare.hpp"

#include <array>
#include <deque>
#include <ranges>
#include <tuple>

using std::execution::par;

namespace {

/// As programs write one: it is no iterator by C++20's concepts, and gives a reference into itself.
struct counter {
  using iterator_category = std::random_access_iterator_tag;
  using value_type = int;
  using difference_type = int;
  using pointer = const int*;
  using reference = const int&;

  int value;
  const int& operator*() const { return value; }
  counter& operator++() { return *this += 1; }
  counter& operator--() { return *this += -1; }
  counter& operator+=(int by) {
    value += by;
    return *this;
  }
  counter operator+(int by) const { return {value + by}; }
  int operator-(counter other) const { return value - other.value; }
  bool operator==(const counter&) const = default;
};

int negated(int x) { return -x; }

/// Some are short enough to lie inside the string.
std::string word_for(int x) { return std::string(x % 3 == 0 ? 20 : 1, 'w') + std::to_string(x); }

} // namespace

TEST_CASE("counting iterators and views") {
  std::vector<long> squares(1000);
  std::for_each_n(par, counter{0}, 1000, [&](const int& i) { squares[i] = long{i} * i; });
  REQUIRE(squares[999] == 999 * 999);
  const auto cubes = std::views::iota(size_t{0}, size_t{1000}) |
                     std::views::transform([&](size_t i) { return squares[i] * static_cast<long>(i); });
  REQUIRE(std::reduce(par, ALL(cubes), 0L) == 499500L * 499500);
  std::vector<long> largest(2);
  std::partial_sort_copy(par, ALL(cubes), ALL(largest), std::greater<>{});
  REQUIRE(largest[1] == 998L * 998 * 998);
  REQUIRE(std::find_if(par, counter{5}, counter{1000}, [&](int i) { return squares[i] > 5000; }) == counter{71});
}

TEST_CASE("deques and reverse iterators") {
  for (const auto& start : inputs<std::deque<int>>({1500})) {
    REQUIRE_AS_SERIAL(start, std::transform(policy..., ALL(a), out.begin(), negated));
    REQUIRE_AS_SERIAL(start, std::stable_sort(policy..., ALL(a), by_tens));
  }
  for (const auto& start : inputs({1500}))
    REQUIRE_AS_SERIAL(start, std::inclusive_scan(policy..., a.rbegin(), a.rend(), out.rbegin()).base());
}

TEST_CASE("pairs and tuples") {
  const auto pair_for = [](int x) { return std::tuple(x % 7, std::pair(x * 0.5f, x)); };
  for (const auto& start : inputs<std::vector<decltype(pair_for(0))>>({1500}, pair_for))
    REQUIRE_AS_SERIAL(start, std::sort(policy..., ALL(a)));
}

TEST_CASE("strings") {
  for (const auto& start : inputs<std::vector<std::string>>({300}, word_for)) {
    REQUIRE_AS_SERIAL(start, std::sort(policy..., ALL(a)));
    REQUIRE_AS_SERIAL(start, cut(a, std::unique(policy..., ALL(a))));
    REQUIRE_AS_SERIAL(start,
                      std::transform(policy..., ALL(a), out.begin(), [](const std::string& s) { return s + s; }));
  }
}

TEST_CASE("a sort follows the pointers that it moves") {
  std::vector<std::unique_ptr<int>> owners;
  std::vector<const int*> pointers;
  for (const int x : sample_values<int>(1000, 5000)) pointers.push_back(owners.emplace_back(new int(x)).get());
  const auto by_target = [](const int* x, const int* y) { return *x < *y; };
  std::sort(par, ALL(pointers), by_target);
  REQUIRE(std::is_sorted(ALL(pointers), by_target));
}

TEST_CASE("a function may use an element's address, and its neighbours outside the range") {
  std::vector<int> in(100000), out(in.size());
  std::iota(ALL(in), 0);
  std::for_each(par, in.begin() + 30000, in.end() - 30000,
                [first = in.data(), &out](const int& x) { out[&x - first] = (&x)[-30000] + (&x)[30000]; });
  REQUIRE((out[30000] == 60000 && out[69999] == 139998 && out[70000] == 0));

  std::array<long, 50> on_stack{};
  const long step = 3;
  std::for_each(par, ALL(on_stack), [&](long& x) { x = step * (&x - on_stack.data()); });
  REQUIRE(on_stack[49] == 147);
}

TEST_CASE("a predicate is asked once about each element, and an output need only hold the matches") {
  std::vector<int> in(20000), out(10000);
  std::iota(ALL(in), 0);
  std::atomic<int> questions{0};
  const auto end = std::copy_if(par, ALL(in), out.begin(), [&](int x) {
    ++questions;
    return x % 2 != 0;
  });
  REQUIRE((end == out.end() && out.back() == 19999 && questions == 20000));
}

TEST_CASE("loops on atomics that wait for no other item run on the device, and so does a call inside a call") {
  std::vector<std::atomic<int>> slots(2003);
  std::atomic<float> largest{0};
  const std::vector<int> three{1, 2, 3};
  std::for_each_n(par, counter{1}, 1000, [&](int key) {
    size_t slot = key * 7919UL % slots.size();
    for (int empty = 0; !slots[slot].compare_exchange_strong(empty, key); empty = 0) slot = (slot + 1) % slots.size();
    const auto own = static_cast<float>(key * std::reduce(par, ALL(three)));
    for (float seen = largest; seen < own && !largest.compare_exchange_weak(seen, own);) continue;
  });
  REQUIRE(largest == 6000);
  REQUIRE(std::accumulate(ALL(slots), 0) == 500500);
}
