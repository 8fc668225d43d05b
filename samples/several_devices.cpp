// Counts primes on all devices at once. Each takes the next piece when it is free, so a faster one does more.
#include <ferry/ferry.hpp>

#include <algorithm>
#include <cstdio>
#include <future>

namespace {

bool is_prime(unsigned n) {
  for (unsigned divisor = 2; divisor * divisor <= n; ++divisor)
    if (n % divisor == 0) return false;
  return n >= 2;
}

} // namespace

int main() try {
  constexpr unsigned pieces = 32, length = 1 << 15;
  const std::vector<ferry::device> devices = ferry::devices();
  // Each device starts with a piece of its own.
  std::atomic<std::size_t> next = devices.size();
  const auto work = [&](std::size_t index) {
    ferry::queue q(devices[index]);
    unsigned primes = 0, done = 0;
    for (std::size_t piece = index; piece < pieces; piece = next++, ++done)
      primes += ferry::parallel_reduce(q, length, 0U, std::plus<>{},
                                       [piece](std::size_t i) { return is_prime(piece * length + i); });
    std::printf("%s took %u of %u pieces.\n", devices[index].name().c_str(), done, pieces);
    return primes;
  };
  std::vector<std::future<unsigned>> counts(devices.size());
  for (std::size_t index = 0; index < devices.size(); ++index)
    counts[index] = std::async(std::launch::async, work, index);

  unsigned total = 0;
  for (std::future<unsigned>& count : counts) total += count.get();
  const bool agrees = total == std::ranges::count_if(std::views::iota(0U, pieces * length), is_prime);
  std::printf("%u primes: %zu devices %s the host.\n", total, devices.size(), agrees ? "agree with" : "DIFFER from");
  return agrees ? 0 : 1;
} catch (const ferry::error& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  return 1;
}
