// What the suite's sides have in common. A side is Ferry, CUDA or OpenMP; each compiles the same problems.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace suite {

class workload;

struct problem {
  const char* name;
  void (*set_up)(workload&);
};

struct side {
  const char* name;
  /// Whether it runs on the device of this name.
  bool (*select)(const std::string& device, bool is_gpu);
  std::shared_ptr<void> (*allocate)(std::size_t bytes);
  void (*copy)(void* to, const void* from, std::size_t bytes);
  void (*wait)(); ///< Null for the default queue.
  std::vector<problem> problems;
};

side ferry_side();
side baseline_side();

/// Looks random, and is the same on every side.
inline std::uint32_t scrambled(std::uint64_t i) {
  i = (i + 1) * 0x9E3779B97F4A7C15;
  return static_cast<std::uint32_t>((i ^ i >> 29) * 0xBF58476D1CE4E5B9 >> 32);
}

/// One problem's data on one side.
class workload {
public:
  workload(const side& on, bool is_large) : side_(on), is_large_(is_large) {}

  int size(int on_gpu, int on_cpu) const { return is_large_ ? on_gpu : on_cpu; }

  template <class T> T* array(const std::vector<T>& values) {
    const std::size_t bytes = values.size() * sizeof(T);
    void* const memory = arrays_.emplace_back(side_.allocate(bytes)).get();
    side_.copy(memory, values.data(), bytes);
    return static_cast<T*>(memory);
  }
  /// Element `i` is `make(i)`.
  template <class Make> auto* array(int count, Make make) { return array(listed(count, make)); }

  /// From `low` up to `high`.
  template <class T> T* random(int count, T low, T high) { return array(random_values(count, low, high)); }
  template <class T> std::vector<T> random_values(int count, T low, T high) {
    const std::uint64_t seed = ++seeds_ << 32;
    return listed(count, [=](int i) { return static_cast<T>(low + (high - low) * (scrambled(seed + i) / 0x1p32)); });
  }

  /// An array that a run changes. The sides must agree on it within `tolerance`, relative to 1 or to a larger value.
  template <class T> T* result(std::vector<T> initial, double tolerance = 0) {
    T* const memory = array(initial);
    const auto first = std::make_shared<const std::vector<T>>(std::move(initial));
    const auto copy = side_.copy;
    const auto reset = [=] { copy(memory, first->data(), first->size() * sizeof(T)); };
    const auto read = [=] {
      std::vector<T> now(first->size());
      copy(now.data(), memory, now.size() * sizeof(T));
      return std::vector<double>(now.begin(), now.end());
    };
    results.push_back({reset, read, tolerance});
    return memory;
  }
  template <class T> T* result(int count, double tolerance = 0) { return result(std::vector<T>(count), tolerance); }

  struct changed_array {
    std::function<void()> reset;
    std::function<std::vector<double>()> read;
    double tolerance;
  };
  std::vector<changed_array> results;
  std::function<void()> run;

private:
  template <class Make> static auto listed(int count, Make make) {
    std::vector<decltype(make(0))> values(count);
    for (int i = 0; i < count; ++i) values[i] = make(i);
    return values;
  }

  const side& side_;
  bool is_large_;
  std::uint64_t seeds_ = 0;
  std::vector<std::shared_ptr<void>> arrays_;
};

} // namespace suite
