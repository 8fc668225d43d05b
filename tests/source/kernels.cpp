// Each case runs a kernel through Ferry, and then through the entry point that `ferry inspect` has written for it.
// A comment `export: NAME OPTIONS` tells `build-library` to write the kernel that is launched on the next line.
#include "library.hpp"

#include <atomic>
#include <bit>
#include <cmath>

using exported::call;
using exported::failure_of;
using std::vector;

namespace {

template <class T> vector<T> reals(size_t count) {
  vector<T> values = sample_values<T>(count, 1000);
  for (T& value : values) value = (value + 1) / 1001;
  return values;
}

template <class T> void require_close(const vector<T>& found, const vector<T>& expected, double tolerance) {
  for (size_t i = 0; i < expected.size(); ++i) {
    INFO("element " << i);
    REQUIRE(std::abs(found[i] - expected[i]) <= tolerance * std::max<double>(1, std::abs(expected[i])));
  }
}

struct particle {
  double place;
  float speed;
  std::int16_t bounces;

  friend bool operator==(const particle&, const particle&) = default;
};

/// A range of the user's, whose members have names.
struct picture {
  const float* begin() const { return cells.data(); }
  const float* end() const { return cells.data() + cells.size(); }

  vector<float> cells;
  int width;
};

int global_step = 7;

template <class T> void all_maths(T x, T* out) {
  const T y = x + T(0.25);
  const T results[] = {std::sin(x),
                       std::cos(x),
                       std::tan(x),
                       std::asin(x),
                       std::acos(x),
                       std::atan(x),
                       std::atan2(x, y),
                       std::sinh(x),
                       std::cosh(x),
                       std::tanh(x),
                       std::asinh(x),
                       std::acosh(y + 1),
                       std::atanh(x / 2),
                       std::exp(x),
                       std::exp2(x),
                       std::expm1(x),
                       std::log(x),
                       std::log2(x),
                       std::log10(x),
                       std::log1p(x),
                       std::pow(x, y),
                       std::sqrt(x),
                       std::cbrt(x),
                       std::hypot(x, y),
                       std::erf(x),
                       std::erfc(x),
                       std::tgamma(y),
                       std::lgamma(y),
                       std::fmod(y, T(0.125)),
                       std::floor(9 * x),
                       std::ceil(9 * x),
                       std::trunc(-9 * x),
                       std::round(9 * x),
                       std::rint(9 * x),
                       std::fmin(x, 1 - x),
                       std::fmax(x, 1 - x),
                       std::fdim(x, 1 - x),
                       std::fabs(1 - y),
                       std::copysign(x, 1 - y),
                       std::fma(x, y, x),
                       std::ldexp(x, int(9 * x) - 4),
                       std::logb(x),
                       std::nextafter(x, y),
                       std::remainder(y, T(0.125)),
                       x / y};
  for (const T result : results) *out++ = result;
}
constexpr size_t maths_functions = 45;

u32 collatz_steps(u32 n, int depth) {
  return n <= 1 || depth == 0 ? 0 : 1 + collatz_steps(n % 2 ? 3 * n + 1 : n / 2, depth - 1) * 3;
}

/// Its arrays are too large to be inlined twice.
u32 churn(u32 seed, u32& calls) {
  u32 cells[2048];
  for (u32 i = 0; i < 2048; ++i) cells[i] = seed = seed * 1664525 + 1013904223;
  ++calls;
  return cells[cells[seed % 2048] % 2048];
}

/// It has so many branches that the OpenCL C hides the address of `calls`; see tests/passes/hidden_variables.cpp.
template <u32... Choices> u32 churn_one(u32 which, std::integer_sequence<u32, Choices...>) {
  u32 calls = 0;
  const u32 sum = (0 + ... + ((which ^ Choices) * 2654435761U >> 24 == 0 ? churn(Choices, calls) : 0));
  return sum + calls;
}

} // namespace

TEST_CASE("one dimension, with products that are not fused", "[fortran]") {
  const vector<float> x = reals<float>(1001);
  vector<float> y = reals<float>(1002), theirs = y;
  const float a = x[3];
  // export: axpy
  ferry::parallel_for(x.size(), [&](size_t i) { y[i] += a * x[i]; });
  REQUIRE(call("axpy", x.size(), theirs, x, a) == 0);
  REQUIRE(theirs == y);
  REQUIRE(call("axpy", size_t{0}, theirs, x, a) == 0);
  REQUIRE(theirs == y);
}

TEST_CASE("two dimensions, on buffers and spans", "[fortran]") {
  const size_t rows = 19;
  int columns = 45;
  const vector<double> cells = reals<double>(rows * columns);
  const ferry::buffer<double> in(cells);
  vector<double> ours(cells.size()), theirs = ours;
  const std::span<double> out(ours);
  // export: flip
  ferry::parallel_for(ferry::extent{rows, columns}, [&in, out, columns](size_t y, size_t x) {
    out[x * (in.size() / columns) + y] = in[y * columns + x] + double(out.size());
  });
  REQUIRE(call("flip", rows, size_t(columns), cells, theirs, cells.size(), theirs.size(), columns) == 0);
  REQUIRE(theirs == ours);
}

TEST_CASE("three dimensions, with scalars of each width and a constant") {
  vector<std::int64_t> out(size_t{3} * 11 * 37), theirs = out, with_constants = out;
  std::int8_t tiny = -5;
  std::uint16_t small = 60000;
  std::int64_t large = -(std::int64_t{1} << 40);
  double half = 0.5;
  bool flips = true;
  // export: volume
  // export: fixed_volume --set tiny=-5 --set half=0.5 --set size_z=3 --group 2x4x8
  ferry::parallel_for(ferry::extent{3, 11, 37}, [&out, tiny, small, large, half, flips](int z, int y, int x) {
    const std::int64_t sum = z * tiny + y * small + large / (x + 1) + std::int64_t(x * half) + global_step;
    out[(z * 11 + y) * 37 + x] = flips ? -sum : sum;
  });
  REQUIRE(call("volume", size_t{3}, size_t{11}, size_t{37}, theirs, tiny, small, large, half, flips, global_step) == 0);
  REQUIRE(theirs == out);
  REQUIRE(call("fixed_volume", size_t{11}, size_t{37}, with_constants, small, large, flips, global_step) == 0);
  REQUIRE(with_constants == out);
}

TEST_CASE("more rows than one grid of CUDA's has", "[large]") {
  const size_t rows = 70000;
  vector<u32> out(rows * 2), theirs = out;
  // export: tall --group 1x2
  ferry::parallel_for(ferry::extent{rows, 2}, [&](size_t y, size_t x) { out[y * 2 + x] += y * 3 + x; });
  REQUIRE(call("tall", rows, size_t{2}, theirs) == 0);
  REQUIRE((theirs == out));
}

TEST_CASE("structures, arrays, raw pointers and both ends of a vector", "[fortran]") {
  vector<particle> particles;
  for (const double place : reals<double>(70)) particles.push_back({place, float(1 - place), 2});
  vector<particle> theirs = particles;
  const vector<float> taps{0.5F, 0.25F, 2}, marks = reals<float>(9);
  const std::array<float, 3> weights{taps[0], taps[1], taps[2]};
  const picture wind{reals<float>(40), 8};
  const struct {
    float step;
    int limit;
  } settings{taps[1], int(marks.size()) - 8};
  ferry::buffer<particle> on_device(particles);
  particle* raw = on_device.data();
  // export: drift
  ferry::parallel_for(particles.size(), [raw, &weights, &marks, &wind, &settings](size_t i) {
    particle& one = raw[i];
    one.place += one.speed * settings.step * weights[0] + weights[i % 3] * wind.cells[i % wind.width];
    one.speed += marks.back() + marks[i % marks.size()];
    if (one.place > settings.limit) ++one.bounces;
  });
  const vector<float> cells = wind.cells;
  REQUIRE(call("drift", theirs.size(), theirs, taps, marks, cells, marks.size(), wind.width, settings.step,
               settings.limit) == 0);
  REQUIRE((theirs == on_device.to_vector()));
}

TEST_CASE("a vector that is written from both ends, and arguments that overlap") {
  vector<int> cells = sample_values<int>(64, 100), theirs = cells;
  // export: both_ends
  ferry::parallel_for(32, [&](int i) {
    cells[i] += 1;
    cells.end()[i - 32] += cells.begin()[i];
  });
  REQUIRE(call("both_ends", size_t{32}, theirs, theirs.size()) == 0);
  REQUIRE(theirs == cells);

  const std::span<int> first(cells), second(cells);
  int step = cells[0] + 1;
  // export: in_place --overlap
  ferry::parallel_for(64, [first, second, &step](size_t i) {
    const int before = second[i];
    first[i] = before + step;
    first[i] += second[i];
  });
  exported::one_call once;
  int* same = once.pass(theirs);
  REQUIRE(call("in_place", size_t{64}, same, same, step) == 0);
  once.finish();
  REQUIRE(theirs == cells);
}

TEST_CASE("the maths library") {
  const vector<float> x = reals<float>(50);
  vector<float> floats(x.size() * (maths_functions + 2)), their_floats = floats;
  vector<double> doubles(x.size() * maths_functions), their_doubles = doubles;
  // export: maths
  ferry::parallel_for(x.size(), [&x, &floats, &doubles](size_t i) {
#pragma clang fp contract(on)
    float* own = &floats[i * (maths_functions + 2)];
    own[0] = x[i] * x[i] + 3;
    own[1] = exp10f(x[i]) + __builtin_powif(x[i] + 1, int(i % 7) - 3);
    all_maths(x[i], own + 2);
    all_maths<double>(x[i], &doubles[i * maths_functions]);
  });
  REQUIRE(call("maths", x.size(), x, their_floats, their_doubles) == 0);
  require_close(their_floats, floats, 1e-5);
  require_close(their_doubles, doubles, 1e-13);
}

TEST_CASE("integers, bits, halves and tables") {
  vector<u64> numbers = sample_values<u64>(500);
  numbers.insert(numbers.end(), {0, 1, ~u64{0}, u64{1} << 63, 0x477fefff, 0x477ff000, 0x7f800000, 0x33000000,
                                 0x33000001, 0x387fffff, 0x7c00, 0x3ff, 0x400, 0x8000});
  // Floats in and around the range of a half.
  for (const u64 bits : sample_values<u64>(500, 0x16000000)) numbers.push_back(0x32000000 + bits);
  const vector<u64> in = numbers;
  vector<u64> out(in.size() * 8), theirs = out;
  // export: bits
  ferry::parallel_for(in.size(), [&in, &out](size_t i) {
    static constexpr std::int16_t table[] = {3, -1, 4, -1, 5, -9, 2};
    const u64 x = in[i];
    const u32 low = x, shift = x % 100;
    const float real = std::bit_cast<float>(low), widened = std::bit_cast<_Float16>(std::uint16_t(x));
    u64* own = &out[i * 8];
    own[0] = std::popcount(x) + 100 * std::countl_zero(x >> shift % 64) + 10000 * std::countl_zero(low >> shift % 32);
    own[1] = static_cast<unsigned __int128>(x) * ~x >> 64;
    own[2] = shift < 32 ? low << shift : std::int32_t(low) >> shift % 32;
    own[3] = std::int8_t(x) / 3 + std::int16_t(x) % 7 + std::int64_t(x) / 11 + table[x % 7];
    own[4] = std::isnan(real) ? 1 : std::bit_cast<std::uint16_t>(_Float16(real));
    own[5] = std::isnan(widened) ? 1 : std::bit_cast<u32>(widened);
    own[6] = std::rotl(x, int(shift)) ^ __builtin_bswap32(low);
    own[7] = std::bit_cast<u32>(real < 1 ? -INFINITY : float(std::int32_t(low)));
  });
  REQUIRE(call("bits", in.size(), in, theirs) == 0);
  REQUIRE(theirs == out);
}

TEST_CASE("atomics", "[fortran]") {
  const vector<int> in = sample_values<int>(300);
  vector<u64> words(4), their_words = words;
  vector<std::uint8_t> bytes(4), their_bytes = bytes;
  vector<double> sums(2), their_sums = sums;
  float total = 0;
  int least = 0;
  // export: tally
  ferry::parallel_for(in.size(), [&in, &words, &bytes, &sums, &total, &least](size_t i) {
    std::atomic_ref(words[0]).fetch_add(in[i], std::memory_order_relaxed);
    std::atomic_ref(words[1]).fetch_xor(u64(in[i]) << 7, std::memory_order_relaxed);
    ferry::fetch_max(words[2], u64(in[i]), std::memory_order_relaxed);
    std::atomic_ref shared(words[3]);
    for (u64 old = shared.load(std::memory_order_relaxed); !shared.compare_exchange_weak(old, old + 3 * i);) {
    }
    std::atomic_ref(bytes[i % 3]).fetch_add(in[i] & 15, std::memory_order_relaxed);
    std::atomic_ref(sums[i % 2]).fetch_add(in[i] % 1000, std::memory_order_relaxed);
    std::atomic_ref(total).fetch_add(float(in[i] % 8), std::memory_order_relaxed);
    ferry::fetch_min(least, in[i], std::memory_order_relaxed);
  });
  vector<float> their_total(1);
  vector<int> their_least(1);
  REQUIRE(call("tally", in.size(), in, their_words, their_bytes, their_sums, their_total, their_least) == 0);
  REQUIRE(their_words == words);
  REQUIRE(their_bytes == bytes);
  REQUIRE(their_sums == sums);
  REQUIRE(their_total[0] == total);
  REQUIRE(their_least[0] == least);
}

TEST_CASE("recursion, and functions that are kept") {
  vector<u32> out(20), theirs = out;
  // export: calls
  ferry::parallel_for(out.size(), {.group_size = 4}, [&](size_t i) {
    u32 count = 0;
    out[i] = collatz_steps(i, 20) + churn(i, count) + churn(churn(i + 1, count), count) * count;
  });
  REQUIRE(failure_of("calls", theirs.size(), theirs) == 0);
  REQUIRE(theirs == out);
}

TEST_CASE("a function that is called from many branches") {
  constexpr std::make_integer_sequence<u32, 200> choices;
  vector<u32> out(4), theirs = out;
  // export: branches
  ferry::parallel_for(out.size(), [&out, choices](size_t i) { out[i] = churn_one(i * 67, choices); });
  REQUIRE(call("branches", theirs.size(), theirs) == 0);
  for (u32 i = 0; i < out.size(); ++i) REQUIRE(out[i] == churn_one(i * 67, choices));
  REQUIRE(theirs == out);
}

TEST_CASE("group scope", "[fortran]") {
  const vector<int> in = sample_values<int>(size_t{2} * 3 * 96, 1000);
  vector<int> out(in.size()), theirs = out, in_other_groups = out;
  int rounds = 3;
  // export: tiles
  // export: tiles_of_seven --group 7 --overlap
  ferry::parallel_groups(ferry::extent{2, 3}, [&in, &out, &rounds](ferry::group<2> g) {
    const size_t first = (g.group_id().y * g.group_count().x + g.group_id().x) * 96;
    int tile[96];
    ferry::per_item<int, 96> own;
    g.parallel_for(96, [&](size_t i) { tile[i] = in[first + i]; });
    for (int round = 0; round < rounds; ++round) {
      const int sum = g.reduce(96, 0, std::plus<>{}, [&](size_t i) { return tile[i] & 15; });
      g.parallel_for(96, [&](size_t i) { own(i) += tile[95 - i] + sum; });
      g.parallel_for(96, [&](size_t i) { tile[i] = own(i); });
    }
    g.parallel_for(96, [&](size_t i) { out[first + i] = tile[(i + 1) % 96]; });
  });
  REQUIRE(call("tiles", size_t{2}, size_t{3}, in, theirs, rounds) == 0);
  REQUIRE(theirs == out);
  REQUIRE(call("tiles_of_seven", size_t{2}, size_t{3}, in, in_other_groups, rounds) == 0);
  REQUIRE(in_other_groups == out);
}

TEST_CASE("a group's variables that are too large for local memory, and for a stack", "[large]") {
  constexpr size_t count = 3'000'000;
  vector<u32> out(size_t{7} * 50), theirs = out, with_scratch = out;
  // export: vast
  // export: vast_in_scratch --overlap
  ferry::parallel_groups(7, {.group_size = 256}, [&](ferry::group<1> g) {
    u32 cells[count];
    g.parallel_for(count / 1000, [&](size_t i) { cells[i * 1000] = i * (g.group_id() + 1); });
    g.parallel_for(50, [&](size_t i) { out[g.group_id() * 50 + i] = cells[count - 1000 - i * 59000]; });
  });
  REQUIRE(call("vast", size_t{7}, theirs) == 0);
  REQUIRE(theirs == out);
  REQUIRE(call("vast_in_scratch", size_t{7}, with_scratch) == 0);
  REQUIRE(with_scratch == out);
}

TEST_CASE("items with barriers in a loop, local arrays and sub-groups", "[fortran]") {
  const size_t width = GENERATE(1, 24, 64);
  const vector<int> in = sample_values<int>(3 * width, 1000);
  vector<int> out(in.size()), theirs = out;
  const ferry::local<std::uint8_t> odd(width);
  const ferry::local<int> sums(width), total(1);
  // export: prefix
  ferry::parallel_items(3, width, [&in, &out, odd, sums, total](ferry::item<1> it) {
    const size_t me = it.local_id();
    const int mine = in[it.global_id()];
    int history[8]{};
    if (me == 0) total[0] = 0;
    sums[me] = mine;
    odd[me] = mine % 2;
    for (size_t step = 1, round = 0; step < sums.size(); step *= 2, ++round) {
      it.barrier();
      history[round] = me >= step ? sums[me - step] : 0;
      it.barrier();
      sums[me] += history[round] + mine % 3;
    }
    it.barrier();
    const ferry::sub_group lanes = it.sub_group();
    const int part = lanes.reduce(mine) + std::popcount(lanes.ballot(mine > 500));
    if (lanes.local_id() == 0) ferry::group_atomic_ref(total[0]).fetch_add(part);
    it.barrier();
    out[it.global_id()] = sums[me] + history[mine % 8] + odd[it.group_size() - 1 - me] + total[0];
  });
  REQUIRE(call("prefix", size_t{3}, width, in, theirs, width, width, size_t{1}) == 0);
  REQUIRE(theirs == out);

  for (const size_t bad_width : {size_t{0}, size_t{1} << 32 | 1})
    REQUIRE(call("prefix", size_t{3}, bad_width, in, theirs, width, width, size_t{1}) != 0);
  REQUIRE(call("prefix", size_t{3}, width, in, theirs, width, size_t{1} << 62, size_t{1}) != 0);
}

TEST_CASE("items in three dimensions, with an aligned local array") {
  struct alignas(64) line {
    u32 word;
  };
  vector<u32> out(size_t{4} * 6 * 8), theirs = out, in_fixed_groups = out;
  const ferry::local<line> tile(24);
  // export: cubes
  // export: fixed_cubes --group 2x3x4 --set tile_size=24
  ferry::parallel_items(ferry::extent{2, 2, 2}, ferry::extent{2, 3, 4}, [&](ferry::item<3> it) {
    const auto own = it.local_id(), whole = it.global_id(), size = it.group_size();
    const size_t rank = (own.z * size.y + own.y) * size.x + own.x;
    tile[rank].word = whole.z * 10000 + whole.y * 100 + whole.x;
    it.barrier();
    out[(whole.z * 6 + whole.y) * 8 + whole.x] = tile[23 - rank].word + it.group_count().y;
  });
  const size_t two = 2;
  REQUIRE(call("cubes", two, two, two, two, size_t{3}, size_t{4}, theirs, size_t{24}) == 0);
  REQUIRE(theirs == out);
  REQUIRE(call("fixed_cubes", two, two, two, in_fixed_groups) == 0);
  REQUIRE(in_fixed_groups == out);
}

TEST_CASE("an item fails on its way to a barrier") {
  vector<int> cells = sample_values<int>(32, 100), theirs = cells;
  const ferry::local<int> tile(16);
  const auto launch = [&](int unlucky) {
    // export: risky
    ferry::parallel_items(2, 16, [&cells, tile, unlucky](ferry::item<1> it) {
      if (int(it.global_id()) == unlucky) throw std::runtime_error("unlucky */ ?\?/ \\");
      tile[it.local_id()] = cells[it.global_id()];
      it.barrier();
      cells[it.global_id()] = tile[15 - it.local_id()];
    });
  };
  const auto launch_theirs = [&](int unlucky) {
    return failure_of("risky", size_t{2}, size_t{16}, theirs, size_t{16}, unlucky);
  };
  launch(-1);
  REQUIRE(launch_theirs(-1) == 0);
  REQUIRE(theirs == cells);
  require_words(message_of([&] { launch(20); }), {"unlucky"});
  REQUIRE(launch_theirs(20) == 1);
  REQUIRE(launch_theirs(-1) == 0);
}

TEST_CASE("names that mean something else in C, CUDA or Fortran") {
  vector<int> restrict(5), theirs = restrict;
  int size = 1, Size = 2, stream = 3, ferry_x = 4, v0 = 5, status = 6, größe = 7, names = 8;
  // export: names
  ferry::parallel_for(5, [&restrict, size, Size, stream, ferry_x, v0, status, größe, names](int i) {
    restrict[i] =
        (((((((i * 9 + size) * 9 + Size) * 9 + stream) * 9 + ferry_x) * 9 + v0) * 9 + status) * 9 + größe) * 9 + names;
  });
  REQUIRE(call("names", size_t{5}, theirs, size, Size, stream, ferry_x, v0, status, größe, names) == 0);
  REQUIRE(theirs == restrict);
}
