// Variants change no result, and their number is bounded.
#include "test.hpp"

#include <cmath>
#include <numeric>

namespace {

size_t programs() {
  ferry::detail::finish_builds();
  return ferry::detail::current_statistics().programs();
}

} // namespace

TEST_CASE("a marked value is a constant from the first launch") {
  std::vector<int> out(100);
  const auto remainders = [&](ferry::specialised<int> by) {
    const size_t before = programs();
    ferry::parallel_for(out.size(), [&](size_t i) { out[i] = (static_cast<int>(i) - 50) % by; });
    for (int i = 0; i < 100; ++i) REQUIRE(out[i] == (i - 50) % by);
    return programs() - before;
  };
  REQUIRE(remainders(7) == 1);
  REQUIRE(remainders(-9) == 1);
  REQUIRE(remainders(7) == 0);
}

TEST_CASE("a hot kernel gives the same bits as a cold one, whatever its values do", "[large]") {
  constexpr size_t many = (size_t{1} << 22) + 3, few = 1000;
  ferry::buffer<float> out(many);
  const auto first_results = [&](size_t count, long divisor) {
    ferry::parallel_for(count, [&](size_t i) {
      const auto x = static_cast<float>(divisor);
      out[i] = std::sin(x) * std::exp(1 / x) + static_cast<float>(static_cast<long>(i) % divisor);
    });
    std::vector<float> found(few);
    ferry::copy(out.subspan(0, few), found);
    REQUIRE(std::abs(found[999] - std::sin(float(divisor)) * std::exp(1 / float(divisor)) - float(999 % divisor)) <
            1e-3);
    return found;
  };
  const std::vector<long> divisors{77, 77, 13, -5, 1L << 40, 77};
  std::vector<std::vector<float>> cold;
  cold.reserve(divisors.size());
  for (const long divisor : divisors) cold.push_back(first_results(few, divisor));
  const size_t before = programs();
  for (size_t i = 0; i < divisors.size(); ++i) {
    // The first launch only asks for the variant.
    for (int launch = 0; launch < 2; ++launch) {
      REQUIRE(first_results(many, divisors[i]) == cold[i]);
      ferry::detail::finish_builds();
    }
  }
  // On a GPU, large launches also take a form of their own.
  REQUIRE(programs() - before >= 3);
  REQUIRE(programs() - before <= 4);
}

TEST_CASE("large launches of a light kernel visit each index once, in every dimension", "[large]") {
  ferry::buffer<u32> visits(2100 * 1101);
  const auto require_all = [&](u32 times, size_t count) {
    const std::vector<u32> found = visits.to_vector();
    REQUIRE(std::count(found.begin(), found.begin() + count, times) == static_cast<long>(count));
    REQUIRE(std::count(found.begin() + count, found.end(), times) == 0);
  };
  ferry::parallel_for(visits.size() - 1, [&](size_t i) { ++visits[i]; });
  require_all(1, visits.size() - 1);
  ferry::parallel_for(ferry::extent{2099, 1101}, [&](size_t y, size_t x) { ++visits[y * 1101 + x]; });
  require_all(2, size_t{2099} * 1101);
  ferry::parallel_for(ferry::extent{30, 69, 1101},
                      [&](size_t z, size_t y, size_t x) { ++visits[(z * 69 + y) * 1101 + x]; });
  require_all(3, size_t{30} * 69 * 1101);
}

TEST_CASE("a variant serves a small launch once the buffer of a long one has gone", "[large]") {
  for (const size_t size : {size_t{1} << 25, size_t{1} << 20}) {
    ferry::buffer<unsigned char> marks(size);
    const auto amount = static_cast<unsigned char>(3);
    ferry::parallel_for(size, [&, own = ferry::specialised(amount)](size_t i) { marks[i] += own; });
    const std::vector<unsigned char> found = marks.to_vector();
    REQUIRE(std::count(found.begin(), found.end(), amount) == static_cast<long>(size));
  }
}

TEST_CASE("the largest group that the device has works") {
  const size_t size = std::min<size_t>(ferry::default_device().limits().max_group_size, 1024);
  std::vector<size_t> out(2 * size);
  ferry::local<size_t> ids(size);
  ferry::parallel_items(2, size, [&](ferry::item<1> it) {
    ids[it.local_id()] = it.global_id();
    it.barrier();
    out[it.global_id()] = ids[size - 1 - it.local_id()];
  });
  for (size_t i = 0; i < out.size(); ++i) REQUIRE(out[i] == i / size * size + size - 1 - i % size);
}

TEST_CASE("a variant that loads whole vectors is not used for an array that is not aligned") {
  struct quad {
    float parts[4];
  };
  constexpr size_t size = 64;
  std::vector<float> numbers(4 * size + 8);
  std::iota(numbers.begin(), numbers.end(), 0.F);
  ferry::buffer<float> all(numbers), sums(size);
  for (const size_t shift : {0, 4, 8, 1, 2, 4, 3}) {
    const std::span quads(reinterpret_cast<const quad*>(all.data() + shift), size);
    ferry::parallel_for(size, [&](size_t i) {
      const quad q = quads[i];
      sums[i] = q.parts[0] + q.parts[1] + q.parts[2] + q.parts[3];
    });
    const std::vector<float> found = sums.to_vector();
    for (size_t i = 0; i < size; ++i) REQUIRE(found[i] == static_cast<float>(4 * (4 * i + shift) + 6));
  }
}
