// Times contenders side by side, and prints their ratios.
#pragma once

#include "baselines.hpp"

#include <ferry/ferry.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <numeric>
#include <random>

struct contender {
  const char* name;
  std::function<void()> enqueue, wait;
  std::function<void()> prepare{}; ///< Runs before each round, and is not timed.
};

inline contender with_ferry(std::function<void()> enqueue) {
  return {"Ferry", std::move(enqueue), [] { ferry::default_queue().wait(); }};
}

/// Whether the CUDA baselines were built, and would run on the device that Ferry uses.
inline bool use_cuda() {
  static const bool found = by_cuda::select(ferry::default_device().name());
  return found;
}

inline contender with_cuda(std::function<void()> enqueue) { return {"CUDA", std::move(enqueue), by_cuda::wait}; }
inline contender with_cub(std::function<void()> enqueue) { return {"CUB", std::move(enqueue), by_cuda::wait}; }

/// Empty unless `use_cuda()`.
template <class T> std::vector<by_cuda::array<T>> cuda_copies(std::initializer_list<const std::vector<T>*> sources) {
  std::vector<by_cuda::array<T>> arrays;
  for (const std::vector<T>* values : sources)
    if (use_cuda()) arrays.emplace_back(*values);
  return arrays;
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// For each contender, the seconds for one run in each round. They take turns, so that a change in the machine's speed
/// hits all alike, and in a random order, as a batch is faster after one like itself.
inline std::vector<std::vector<double>> race(const std::vector<contender>& contenders, int batch, int rounds) {
  std::vector<std::vector<double>> times(contenders.size());
  std::vector<std::size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(rounds);
  // The first round builds the kernels, and does not count.
  for (int round = -1; round < rounds; ++round) {
    for (const std::size_t i : order) {
      if (contenders[i].prepare) contenders[i].prepare();
      const auto start = std::chrono::steady_clock::now();
      for (int run = 0; run < batch; ++run) contenders[i].enqueue();
      contenders[i].wait();
      if (round >= 0)
        times[i].push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / batch);
    }
    std::ranges::shuffle(order, random);
    // A variant is built in the background. Its first launch may still be slow, which the median leaves out.
    ferry::detail::finish_builds();
  }
  return times;
}

/// Prints one row, of medians. The first contender is Ferry; a speed above 1 means that it is the faster. Returns its
/// speed beside the last contender.
inline double compare(const char* work, const std::vector<contender>& contenders, int batch, double per = 1,
                      int rounds = 15) {
  const auto seconds = race(contenders, batch, rounds);
  std::printf("%-26s", work);
  double speed = 1;
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    std::printf(" | %s %10.2f us", contenders[i].name, median(seconds[i]) * 1e6 / per);
    std::vector<double> ratios(rounds);
    std::ranges::transform(seconds[i], seconds[0], ratios.begin(), std::divides<>{});
    speed = median(ratios);
    if (i != 0) std::printf(", speed %.3f", speed);
  }
  std::printf("\n");
  std::fflush(stdout);
  return speed;
}

/// The same contenders, each waiting after every run. Time many in a row: a GPU takes over 100 us to change contexts.
inline std::vector<contender> waiting(std::vector<contender> contenders) {
  for (contender& c : contenders)
    c.enqueue = [enqueue = c.enqueue, wait = c.wait] {
      enqueue();
      wait();
    };
  return contenders;
}

inline void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("wrong result: " + what);
}

inline int run_benchmark(void (*benchmark)()) try {
  const ferry::device device = ferry::default_device();
  std::printf("%s (%s), from %s\n", device.name().c_str(), device.platform_name().c_str(), to_string(device.image()));
  benchmark();
  return 0;
} catch (const std::exception& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  return 1;
}
