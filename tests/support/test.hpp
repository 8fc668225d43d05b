// What every device test needs.
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif
#include <ferry/ferry.hpp>

#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

using std::size_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

/// Oclgrind takes tens of microseconds for each item, so tests give it less work.
inline bool is_interpreter() { return ferry::default_device().name().starts_with("Oclgrind"); }

/// The same values for the same arguments.
template <class T> std::vector<T> sample_values(size_t count, u64 limit = ~u64{0}) {
  std::mt19937_64 random(count * 31 + limit);
  std::vector<T> values;
  values.reserve(count);
  while (values.size() < count) values.push_back(static_cast<T>(random() % limit));
  return values;
}

/// The message of the ferry::error that `action`, or the wait after it, raises.
template <class Action> std::string message_of(Action action) {
  try {
    action();
    ferry::default_queue().wait();
  } catch (const ferry::error& problem) {
    return problem.what();
  }
  return "no error";
}

/// Requires that `text` holds every one of `parts`.
inline void require_words(const std::string& text, std::initializer_list<std::string> parts) {
  for (const std::string& part : parts) {
    INFO("looking for '" << part << "' in: " << text);
    REQUIRE(text.find(part) != std::string::npos);
  }
}

/// `f` maps 64 bits to an integer. Requires the host's answers from the device, for edge cases and random bits.
template <class F> void require_host_answers(F f) {
  std::vector<u64> in = sample_values<u64>(120);
  in.insert(in.end(), {0, 1, 2, ~u64{0}, u64{1} << 63, (u64{1} << 63) - 1, u64{1} << 32, (u64{1} << 31) - 1});
  std::vector<u64> out(in.size()), expected;
  ferry::parallel_for(in.size(), [&](size_t i) { out[i] = static_cast<u64>(f(in[i])) + ferry::on_device(); });
  expected.reserve(in.size());
  for (const u64 x : in) expected.push_back(static_cast<u64>(f(x)) + 1);
  REQUIRE(out == expected);
}

/// The runtime's own choice, one item, and wide groups, one of a size that nothing divides. One-item groups hide
/// every barrier bug, so tests of group scope use all of these.
inline const std::vector<ferry::options>& group_sizes() {
  static const std::vector<ferry::options> sizes{{}, {.group_size = 1}, {.group_size = 7}, {.group_size = 64}};
  return sizes;
}
