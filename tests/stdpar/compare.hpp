// Compares standard calls with their serial forms. A call that would run on the host is an error.
#pragma once

#include "test.hpp"

// First, as <execution> would make it a system header, in which no warning shows.
#include <ferry/stdlib/stdpar/overloads.hpp>

#include <algorithm>
#include <cstdlib>
#include <execution>
#include <memory>

inline const bool forces_device = setenv("FERRY_STDPAR", "device", 1) == 0;

/// The ranges of one call.
template <class Container> struct operands {
  Container a, b, out, more;

  bool operator==(const operands&) const = default;

  /// A call's result, with each iterator as the number of its range and its place there.
  template <class Result> auto describe(const Result& result) const {
    if constexpr (std::is_same_v<Result, typename Container::iterator>) {
      int number = 0;
      for (const Container* range : {&a, &b, &out, &more}) {
        ++number;
        for (auto place = range->begin();; ++place) {
          if (place == result) return std::pair(number, place - range->begin());
          if (place == range->end()) break;
        }
      }
      throw std::logic_error("the result is in none of the ranges");
    } else if constexpr (requires { describe_pair(result); }) {
      return describe_pair(result);
    } else {
      return result;
    }
  }
  template <class It> auto describe_pair(const std::pair<It, It>& both) const {
    return std::pair(describe(both.first), describe(both.second));
  }
};

/// `call` takes the four ranges, and a policy or none.
template <class Container, class Call> void require_as_serial(const operands<Container>& start, Call call) {
  operands<Container> serial = start, parallel = start;
  const auto run = [&](operands<Container>& own, auto... policy) {
    if constexpr (std::is_void_v<decltype(call(own.a, own.b, own.out, own.more, policy...))>) {
      call(own.a, own.b, own.out, own.more, policy...);
      return 0;
    } else {
      return own.describe(call(own.a, own.b, own.out, own.more, policy...));
    }
  };
  const bool has_same_result = run(parallel, std::execution::par_unseq) == run(serial);
  CHECK(has_same_result);
  CHECK((parallel == serial));
}

/// The expression may use `a`, `b`, `out` and `more`, and must pass `policy...` to the algorithm.
#define REQUIRE_AS_SERIAL(start, ...)                                                                                  \
  do {                                                                                                                 \
    INFO(#__VA_ARGS__ << " with " << (start).a.size() << " elements");                                                 \
    require_as_serial(start, []([[maybe_unused]] auto& a, [[maybe_unused]] auto& b, [[maybe_unused]] auto& out,        \
                                [[maybe_unused]] auto& more, auto... policy) { return __VA_ARGS__; });                 \
  } while (false)

#define ALL(range) (range).begin(), (range).end()

/// The place a third of the way through.
auto third(auto& range) { return range.begin() + static_cast<std::ptrdiff_t>(range.size() / 3); }

/// Drops the elements that an algorithm leaves unspecified, and returns how many are left.
size_t cut(auto& range, auto from) {
  range.erase(from, range.end());
  return range.size();
}

/// Inputs of several sizes, with many equal elements or few. The outputs have room for both inputs.
template <class Container = std::vector<int>, class Make = std::identity>
std::vector<operands<Container>> inputs(std::initializer_list<size_t> sizes = {0, 1, 2, 300, 30011}, Make make = {}) {
  std::vector<operands<Container>> all;
  for (const size_t size : sizes)
    for (const u64 limit : {3, 20000}) {
      operands<Container>& next = all.emplace_back();
      for (const int x : sample_values<int>(size, limit)) next.a.push_back(make(x));
      for (const int x : sample_values<int>(size + size / 4, limit + 1)) next.b.push_back(make(x));
      next.out.resize(3 * size, make(77777));
      next.more = next.out;
    }
  return all;
}

template <class Container, class Less = std::less<>>
operands<Container> sorted(operands<Container> ranges, Less less = {}) {
  std::stable_sort(ALL(ranges.a), less);
  std::stable_sort(ALL(ranges.b), less);
  return ranges;
}

// Named types, so that calls share kernels.
inline constexpr auto is_odd = [](int x) { return x % 2 != 0; };
/// Many different elements are equal under it, which shows whether an order is kept.
inline constexpr auto by_tens = [](int x, int y) { return x / 10 < y / 10; };
inline constexpr auto same_parity = [](int x, int y) { return (x - y) % 2 == 0; };
