// What the samples share.
#pragma once

#include <ferry/ferry.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

/// Whole numbers below `limit`, so that sums of them are exact in any order.
template <class T> std::vector<T> random_numbers(std::size_t count, unsigned limit, unsigned seed = 1) {
  std::minstd_rand random(seed);
  std::vector<T> numbers(count);
  for (T& n : numbers) n = static_cast<T>(random() % limit);
  return numbers;
}

/// The number in an argument, kept between 1 and `most`.
inline int count_in(const char* argument, long most) {
  return static_cast<int>(std::clamp(std::strtol(argument, nullptr, 10), 1L, most));
}

/// Runs a sample, which returns whether the device agreed with the host, and gives the program's exit status.
template <class Sample> int run_sample(const char* title, Sample sample) {
  try {
    const ferry::device device = ferry::default_device();
    const bool agrees = sample();
    std::printf("%s ran on %s, from %s, and %s the host.\n", title, device.name().c_str(), to_string(device.image()),
                agrees ? "agrees with" : "DIFFERS from");
    return agrees ? 0 : 1;
  } catch (const ferry::error& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
  }
}
