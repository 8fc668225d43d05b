// A histogram. Each group counts its part in local memory, and then adds its counts to the total.
#include "sample.hpp"

int main() {
  return run_sample("A histogram", [] {
    constexpr std::size_t bins = 256, part = 4096;
    const auto bytes = random_numbers<std::uint8_t>(30000, bins);
    std::vector<unsigned> total(bins), expected(bins);
    ferry::parallel_groups((bytes.size() + part - 1) / part, [&](ferry::group<1> g) {
      const std::size_t first = g.group_id() * part;
      unsigned counts[bins];
      g.parallel_for(bins, [&](std::size_t bin) { counts[bin] = 0; });
      g.parallel_for(std::min(part, bytes.size() - first), [&](std::size_t i) {
        std::atomic_ref(counts[bytes[first + i]]).fetch_add(1, std::memory_order_relaxed);
      });
      g.parallel_for(bins, [&](std::size_t bin) {
        std::atomic_ref(total[bin]).fetch_add(counts[bin], std::memory_order_relaxed);
      });
    });
    for (const std::uint8_t byte : bytes) ++expected[byte];
    return total == expected;
  });
}
