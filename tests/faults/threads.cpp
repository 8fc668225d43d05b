// Eight threads launch on a shared queue and on queues of their own. It is built with ThreadSanitizer.
#include <ferry/ferry.hpp>

#include <cstdio>
#include <thread>

int main() {
  constexpr int threads = 8, rounds = 20;
  ferry::buffer<int> total(16);
  std::atomic<int> right = 0;
  const auto work = [&](int id) {
    ferry::queue own;
    for (int round = 0; round < rounds; ++round) {
      ferry::queue& q = round % 2 == 0 ? ferry::default_queue() : own;
      std::vector<int> mine(64, id);
      ferry::buffer<int> passing(q, mine);
      ferry::parallel_for(q, total.size(), [&](std::size_t i) { total[i] += 1; });
      ferry::parallel_for(q, mine.size(), [&](std::size_t i) { mine.at(i) += passing[i] + round; });
      right += mine == std::vector<int>(64, 2 * id + round);
    }
  };
  {
    std::vector<std::jthread> all;
    all.reserve(threads);
    for (int id = 0; id < threads; ++id) all.emplace_back(work, id);
  }
  const bool agrees = right == threads * rounds && total.to_vector() == std::vector<int>(16, threads * rounds);
  std::puts(agrees ? "agrees" : "DIFFERS");
  return agrees ? 0 : 1;
}
