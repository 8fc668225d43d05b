#pragma once

#include <chrono>
#include <utility>

namespace meshes {

class stopwatch {
public:
  /// The seconds since it was made, or since the last call.
  double lap() {
    const clock::time_point start = std::exchange(last_, clock::now());
    return std::chrono::duration<double>(last_ - start).count();
  }

private:
  using clock = std::chrono::steady_clock;
  clock::time_point last_ = clock::now();
};

} // namespace meshes
