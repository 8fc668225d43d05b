// Where calls run, for the script `check`: places CASE.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <execution>
#include <list>
#include <mutex>
#include <numeric>
#include <ranges>
#include <string>
#include <sys/mman.h>
#include <vector>

using std::execution::par;

namespace {

template <class Body> void for_all(std::vector<float>& cells, Body body) {
  std::for_each(par, cells.begin(), cells.end(), [=](float& x) { body(x); });
}

void by_size() {
  std::vector<float> large(1 << 18, 1), small(10, 2), other(1 << 15);
  const auto add = [&](const std::vector<float>& from) {
    std::for_each_n(par, other.begin(), 10, [in = from.data()](float& x) { x += in[7]; }); // small
  };
  add(small);
  for_all(large, [](float& x) { x += 2; }); // first
  for_all(large, [](float& x) { x *= 2; }); // second
  add(small);
  std::printf("%g\n", static_cast<double>(other[9]));
  add(large);
  std::fill_n(par, large.begin(), 10, 1.f); // over data that is away
  std::printf("%g %g\n", static_cast<double>(other[9]), static_cast<double>(large[9]));
}

/// The host's write would take the copy from the device.
void refilled() {
  std::vector<float> in(1 << 15), out(1 << 18);
  for (int step = 1; step <= 3; ++step) {
    std::fill(par, in.begin(), in.end(), static_cast<float>(step)); // refill
    for_all(out, [in = in.data()](float& x) { x += in[5]; });
  }
  std::printf("%g\n", static_cast<double>(out[0]));
}

void declining() {
  std::vector<int> values(1000);
  std::iota(values.begin(), values.end(), 0);
  long sum = 0;
  std::for_each(par, values.begin(), values.end(), [&](int x) { sum += x; }); // update
  std::mutex mutex;
  std::for_each(par, values.begin(), values.end(), [&](int x) { // mutex
    const std::lock_guard lock(mutex);
    sum += x;
  });
  std::atomic<bool> is_taken{false};
  std::for_each(par, values.begin(), values.end(), [&](int x) { // spin
    while (is_taken.exchange(true)) continue;
    sum += x;
    is_taken = false;
  });
  const std::list<int> linked(values.begin(), values.end());
  sum += std::reduce(par, linked.begin(), linked.end()); // list
  const std::vector<std::string> words(3, "ab");
  std::printf("%ld %s\n", sum, std::reduce(par, words.begin(), words.end()).c_str()); // strings
}

void refused() {
  constexpr std::size_t count = 1 << 18;
  auto* mapped = static_cast<float*>(
      mmap(nullptr, count * sizeof(float), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (int time = 0; time < 3; ++time) std::for_each_n(par, mapped, count, [](float& x) { x += 1; }); // mapped
  std::printf("%g\n", static_cast<double>(mapped[count - 1]));
}

void throwing() {
  std::vector<int> values(1 << 18, 9);
  const std::vector<int> table(3);
  std::for_each(par, values.begin(), values.end(), [&](int& x) { x = table.at(x); });
}

/// These reach no memory, which would make them wait in any case.
void checking() {
  const auto numbers = std::views::iota(0, 1 << 18);
  std::for_each(par, numbers.begin(), numbers.end(), [](int i) {
    if (i == 77) std::printf("found ");
  });
  std::printf("and ");
  std::fflush(stdout);
  std::for_each(par, numbers.begin(), numbers.end(), [](int i) {
    if (i == 99) throw std::runtime_error("stop");
  });
  std::puts("went on");
}

/// The trace shows when the kernel ended.
void timed() {
  std::vector<float> cells(1 << 16, 1);
  const auto work = [&] {
    for_all(cells, [](float& x) {
      for (int i = 0; i < 1000; ++i) x = std::sqrt(x + 1);
    });
  };
  work();
  const auto start = std::chrono::steady_clock::now();
  work();
  std::printf("%.0f\n", std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
}

/// Each step's array is a block that the device has already.
void temporaries() {
  constexpr std::size_t count = 1 << 18;
  float sum = 0;
  for (int step = 0; step < 10; ++step) {
    auto* const own = new float[count];
    std::fill_n(par, own, count, 1.f);
    sum += std::reduce(par, own, own + count);
    // Now the host has a copy too.
    sum -= own[0];
    delete[] own;
  }
  std::printf("%.0f\n", static_cast<double>(sum));
}

} // namespace

int main(int argc, char** argv) try {
  const std::string name = argc > 1 ? argv[1] : "";
  for (const auto& [known, run] : {std::pair{"size", &by_size},
                                   {"declining", &declining},
                                   {"refused", &refused},
                                   {"throwing", &throwing},
                                   {"timed", &timed},
                                   {"refilled", &refilled},
                                   {"checking", &checking},
                                   {"temporaries", &temporaries}})
    if (name == known) run();
} catch (const std::exception& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  return 3;
}
