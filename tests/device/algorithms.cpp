// The public algorithms against the standard library's.
#include "test.hpp"

#include <ferry/algorithm.hpp>

#include <deque>

TEST_CASE("element-wise algorithms take host ranges and buffers", "[opencl]") {
  const auto a = sample_values<u32>(1001), b = sample_values<u32>(1002);
  ferry::buffer<u32> on_device(a.size());
  std::vector<u64> out(a.size() + 1), expected(out.size());
  ferry::fill(on_device, 3);
  ferry::for_each(ferry::default_queue(), on_device.subspan(1), [](u32& x) { x += ferry::on_device(); });
  ferry::transform(a, on_device, on_device, std::bit_xor<>{});
  ferry::transform(on_device, out, [&](u32 x) { return u64{x} * b.back(); });
  for (size_t i = 0; i < a.size(); ++i) expected[i] = u64{a[i] ^ (i == 0 ? 3 : 4)} * b.back();
  REQUIRE(out == expected);
  require_words(message_of([&] { ferry::transform(b, on_device, std::negate<>{}); }), {"transform", "1002", "1001"});
}

TEST_CASE("reductions and searches") {
  for (const size_t n : {0, 1, 777, 5003}) {
    INFO(n << " elements");
    const auto in = sample_values<int>(n, 50);
    const ferry::buffer on_device(in);
    const auto big = [](int x) { return x > 47; };
    REQUIRE(ferry::reduce(in) == std::reduce(in.begin(), in.end()));
    REQUIRE(ferry::transform_reduce(on_device, 0.5, std::plus<>{}, [](int x) { return x / 2.0; }) ==
            (std::reduce(in.begin(), in.end()) + 1) / 2.0);
    REQUIRE(std::cmp_equal(ferry::count_if(in, big), std::ranges::count_if(in, big)));
    REQUIRE(ferry::min_element(in) == std::ranges::min_element(in));
    REQUIRE(ferry::max_element(on_device) - on_device.begin() == std::ranges::max_element(in) - in.begin());
    REQUIRE(ferry::find_if(in, big) == std::ranges::find_if(in, big));
  }
}

TEST_CASE("a search goes on past its first stretch", "[large]") {
  std::vector<std::uint8_t> bytes(6'000'000);
  for (const size_t at : {bytes.size(), bytes.size() - 1, size_t{1} << 20, (size_t{1} << 20) - 1}) {
    if (at < bytes.size()) bytes[at] = 1;
    REQUIRE(std::cmp_equal(ferry::find_if(bytes, std::identity{}) - bytes.begin(), at));
  }
}

TEST_CASE("a histogram ignores indices outside its bins") {
  for (const size_t size : {0, 7, 5000}) {
    const auto in = sample_values<int>(9000, size + 4);
    std::vector<u32> bins(size, 99), expected(size);
    ferry::histogram(in, bins, [](int x) { return x - 2; });
    for (const int x : in)
      if (static_cast<size_t>(x - 2) < size) ++expected[x - 2];
    REQUIRE(bins == expected);
  }
}

TEST_CASE("scans and selections work in place") {
  const auto in = sample_values<u32>(9000);
  std::vector<u32> own = in, expected = in;
  ferry::inclusive_scan(own, own);
  ferry::exclusive_scan(own, own, 7U);
  std::inclusive_scan(expected.begin(), expected.end(), expected.begin());
  std::partial_sum(expected.begin(), expected.end(), expected.begin());
  expected.insert(expected.begin(), 0);
  expected.pop_back();
  for (u32& x : expected) x += 7;
  REQUIRE(own == expected);

  const auto even = [](u32 x) { return x % 2 == 0; };
  ferry::buffer on_device(own);
  const size_t count = ferry::copy_if(on_device, on_device, even);
  std::erase_if(expected, std::not_fn(even));
  own = on_device.to_vector();
  own.resize(count);
  REQUIRE(own == expected);
  require_words(message_of([&] { ferry::copy_if(on_device, on_device.subspan(0, 5), even); }), {"copy_if", "has 5"});
}

TEST_CASE("sorts are stable, and keep values with their keys") {
  const std::vector<float> keys{2, -0.F, 0.F, -0.F, -3, INFINITY, 2, -INFINITY, 1e-42F};
  std::vector<float> own = keys;
  std::vector<char> order{'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j'};
  ferry::sort_by_key(own, order);
  REQUIRE(std::string(order.begin(), order.end()) == "hebcdiagfj");
  REQUIRE(std::signbit(own[4]));

  std::vector<std::pair<int, int>> pairs, expected;
  for (const int x : sample_values<int>(300, 10)) pairs.emplace_back(x, static_cast<int>(pairs.size()));
  const auto by_first = [](const auto& a, const auto& b) { return a.first > b.first; };
  std::ranges::stable_sort(expected = pairs, by_first);
  ferry::stable_sort(pairs, by_first);
  REQUIRE(pairs == expected);
}

TEST_CASE("algorithms take views and deques") {
  const auto numbers = std::views::iota(0, 1000);
  REQUIRE(ferry::reduce(numbers) == 499500);
  std::deque<int> cells(1000);
  ferry::transform(numbers, cells, [](int i) { return i * 7 % 1000; });
  auto backwards = cells | std::views::reverse;
  ferry::sort(backwards, [](int a, int b) { return a < b; });
  REQUIRE(std::ranges::equal(backwards, numbers));
}
