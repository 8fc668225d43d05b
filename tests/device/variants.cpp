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

TEST_CASE("a variant that has fixed the group and its local memory serves no other") {
  struct layout {
    size_t width, height, padding;
  };
  constexpr size_t groups = 3;
  const size_t most_bytes = ferry::default_device().limits().local_memory;
  // The last leaves no room for a variable beside the argument.
  const layout layouts[] = {{4, 2, 1}, {2, 4, 1}, {4, 2, 1}, {4, 2, 700}, {8, 1, 33}, {4, 2, most_bytes - 64}};
  for (const auto& [width, height, padding] : layouts) {
    const size_t items = width * height;
    ferry::local<unsigned char> before(padding);
    ferry::local<u32> after(items);
    std::vector<u32> out(groups * items);
    ferry::parallel_items(ferry::extent{1, groups}, ferry::extent{height, width}, [&](ferry::item<2> it) {
      const size_t own = it.local_id().y * it.group_size().x + it.local_id().x, group = it.group_id().x;
      if (own == 0) before[before.size() - 1] = 5;
      after[own] = static_cast<u32>(100 * group + own);
      it.barrier();
      out[group * after.size() + own] = after[after.size() - 1 - own] + before[before.size() - 1];
    });
    for (size_t i = 0; i < out.size(); ++i) REQUIRE(out[i] == 100 * (i / items) + items - 1 - i % items + 5);
  }
}

TEST_CASE("small launches without loops get no variant, however many there are", "[large]") {
  ferry::buffer<u32> cells(8);
  const auto launch = [&](size_t times) {
    for (size_t time = 0; time < times; ++time) ferry::parallel_for(cells.size(), [&](size_t i) { ++cells[i]; });
    return programs();
  };
  const size_t at_first = launch(1);
  REQUIRE(launch(5000) == at_first);
  REQUIRE(cells.to_vector() == std::vector<u32>(8, 5001));
}

TEST_CASE("on a GPU, small launches with loops get a variant once there have been many", "[large][counts]") {
  ferry::buffer<u32> cells(8);
  u32 expected = 0;
  const auto launch = [&](size_t times, u32 steps) {
    for (size_t time = 0; time < times; ++time) {
      ferry::parallel_for(cells.size(), [&](size_t i) {
        for (u32 step = 0; step < steps; ++step) cells[i] = cells[i] * 3 + step;
      });
      for (u32 step = 0; step < steps; ++step) expected = expected * 3 + step;
    }
    REQUIRE(std::ranges::count(cells.to_vector(), expected) == 8);
    return programs();
  };
  const size_t at_first = launch(1, 5), variants = ferry::default_device().is_gpu() ? 1 : 0;
  REQUIRE(launch(4000, 5) == at_first);
  REQUIRE(launch(200, 5) == at_first + variants);
  launch(2, 5);
  const size_t planned = ferry::detail::current_statistics().launches_planned;
  REQUIRE(launch(10, 5) == at_first + variants);
  REQUIRE(ferry::detail::current_statistics().launches_planned <= planned + 1);
  // The variant knows the number of steps.
  REQUIRE(launch(3, 6) == at_first + 2 * variants);
}

TEST_CASE("every way that a contest tries gives the same bits", "[large]") {
  constexpr size_t size = size_t{1} << 14;
  ferry::buffer<float> out(size);
  const auto launch = [&] {
    // Its items go their own ways, and it rounds in each way that a driver may not choose.
    ferry::parallel_for(size, [&](size_t i) {
      float x = static_cast<float>(i) / 7;
      for (size_t step = 0; step < i % 37; ++step) x = std::sqrt(x * 1.1F + 0.3F) / (x + 0.7F) + x * x / (9 + x);
      out[i] = x;
    });
    return out.to_vector();
  };
  const std::vector<float> first = launch();
  REQUIRE(std::abs(first[37] - 37.F / 7) < 1e-5);
  const size_t before = ferry::detail::current_statistics().contests_ended;
  for (int launches = 0; ferry::detail::current_statistics().contests_ended == before; ++launches) {
    REQUIRE(launches < 100000);
    if (launch() != first) FAIL("launch " << launches << " differs");
    ferry::detail::finish_builds();
  }
  REQUIRE(launch() == first);
}
