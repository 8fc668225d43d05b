// C++ that must give the host's answer.
#include "test.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <complex>
#include <cstring>

namespace {

using u128 = unsigned __int128;

u64 mix(u128 x) { return static_cast<u64>(x >> 64) * 31 + static_cast<u64>(x); }

template <size_t N> constexpr auto squares() {
  std::array<u32, N> table{};
  for (u32 i = 0; i < N; ++i) table[i] = i * i;
  return table;
}

bool is_odd(u32 n);
bool is_even(u32 n) { return n == 0 || is_odd(n - 1); }
bool is_odd(u32 n) { return n != 0 && is_even(n - 1); }
u64 paths(u32 x, u32 y) { return x == 0 || y == 0 ? 1 : paths(x - 1, y) + paths(x, y - 1); }

struct shape {
  virtual ~shape() = default;
  virtual u64 area(u64 scale) const = 0;
};
struct square : shape {
  u64 side = 3;
  u64 area(u64 scale) const override { return side * side * scale; }
};
struct triangle : shape {
  u64 base = 4, height = 5;
  u64 area(u64 scale) const override { return base * height / 2 * scale; }
};

template <class T> std::array<T, 40> all_math(T x) {
  int exponent = 0, quotient = 0;
  T whole = 0;
  const T fraction = std::frexp(x * 9, &exponent), part = std::modf(x * 9, &whole),
          rest = std::remquo(x * 50, T(3), &quotient);
  const std::complex<T> z(x, 1 - x), w = std::exp(z) / std::sqrt(z) + std::pow(z, z) * std::log(z) + std::sin(z);
  return {
      std::sin(x),
      std::cos(x),
      std::tan(x),
      std::asin(x),
      std::acos(x),
      std::atan2(x, T(2)),
      std::sinh(x),
      std::tanh(x),
      std::asinh(x),
      std::exp(x),
      std::exp2(x),
      std::expm1(x),
      std::log(x),
      std::log10(x),
      std::log1p(x),
      std::pow(x, T(2.5)),
      std::sqrt(x),
      std::cbrt(x),
      std::hypot(x, T(3)),
      std::erf(x),
      std::tgamma(x),
      std::lgamma(x),
      std::floor(x * 9),
      std::round(x * 9),
      T(std::lround(x * 99)),
      std::fmod(x * 9, T(2)),
      std::fmin(x, T(0.5)),
      std::fma(x, x, x),
      std::ldexp(x, 3),
      T(std::ilogb(x)),
      std::nextafter(x, T(1)),
      fraction + T(exponent),
      part + whole * 2,
      rest + T(quotient & 7),
      T(std::isnan(x / 0 - x / 0) + 2 * std::isinf(x / 0) + 4 * std::isnormal(x)), // NOLINT(misc-redundant-expression)
      std::copysign(x, T(-1)),
      std::lerp(x, T(2), x),
      w.real(),
      w.imag(),
      std::abs(z)};
}

} // namespace

TEMPLATE_TEST_CASE("<cmath> and <complex>", "", float, double) {
  const std::vector<TestType> in{0.07f, 0.33f, 0.61f, 0.93f};
  std::vector<std::array<TestType, 40>> out(in.size());
  ferry::parallel_for(in.size(), [&](size_t i) { out[i] = all_math(in[i]); });
  for (size_t i = 0; i < in.size(); ++i)
    for (size_t f = 0; f < 40; ++f) {
      const TestType expected = all_math(in[i])[f];
      INFO("function " << f << " of " << in[i] << " gave " << out[i][f] << " for " << expected);
      REQUIRE(std::abs(out[i][f] - expected) <=
              64 * std::numeric_limits<TestType>::epsilon() * (1 + std::abs(expected)));
    }
}

TEST_CASE("without contraction, products round as on the host") {
  require_host_answers([](u64 x) {
#pragma clang fp contract(off)
    const auto a = static_cast<float>(x % 9973) * 0.1f, b = static_cast<float>(x >> 50) * 0.3f;
    return std::bit_cast<u32>(a * b - a * a);
  });
}

TEST_CASE("128-bit integers") {
  require_host_answers([](u64 x) {
    const u128 a = u128{x} * 0x9e3779b97f4a7c15 + 12345, b = (u128{x % 1000} << (x % 90)) + 1;
    const auto negative = static_cast<__int128>(a);
    return mix(a * b - (a >> (x % 128))) ^ mix(a / b + a % b) ^ mix(negative >> (x % 127)) ^ mix(negative / 1000003) ^
           (a < b) ^ std::bit_cast<u64>(static_cast<double>(negative)) ^
           mix(static_cast<u128>(static_cast<double>(x) * 1e9));
  });
}

TEST_CASE("bit operations, overflow and narrow arithmetic") {
  require_host_answers([](u64 x) {
    const auto low = static_cast<u32>(x), high = static_cast<u32>(x >> 32);
    const auto narrow = static_cast<std::uint16_t>(x);
    int sum = 0;
    u64 product = 0;
    const int flags =
        __builtin_add_overflow(int(low), int(high), &sum) + 2 * __builtin_mul_overflow(x, u64{low}, &product);
    return std::countl_zero(x) + 3 * std::countr_zero(narrow) + std::rotr(low, int(high % 64)) + __builtin_bswap64(x) +
           __builtin_bitreverse16(narrow) + (low > high ? low - high : 0) +
           __builtin_elementwise_add_sat(int(low), int(high)) + flags + sum + product + std::int8_t(x) / 3 +
           (std::int16_t(x) >> 3) + (low <=> high < 0) + std::bitset<100>(x).flip().count();
  });
}

TEST_CASE("packed structs, bit-fields, unions and byte copies") {
  struct __attribute__((packed)) record {
    char tag;
    u64 wide : 41;
    int small : 7;
    float weight;
  };
  std::vector<record> records(9);
  ferry::parallel_for(records.size(), [&](size_t i) { records[i] = {'r', i << 37, -static_cast<int>(i), 0.5f}; });
  REQUIRE((records[7].wide == u64{7} << 37 && records[7].small == -7 && records[7].weight == 0.5f));
  require_host_answers([](u64 x) {
    union {
      unsigned char bytes[40];
      u64 words[5];
    } data{};
    std::memset(data.bytes + 1, static_cast<int>(x & 255), x % 30);
    std::memcpy(data.bytes + x % 31, &x, sizeof x);
    std::memmove(data.bytes + (x >> 8) % 9, data.bytes + (x >> 16) % 9, (x >> 24) % 31);
    return std::accumulate(std::begin(data.words), std::end(data.words), u64{0});
  });
}

TEST_CASE("tangled control flow") {
  require_host_answers([](u64 x) {
    u64 r = 0;
    int turns = static_cast<int>(x % 13);
    if (x & 16) goto middle;
    while (turns-- > 0) {
      r = r * 3 + 1;
    middle:
      for (int inner = 0; inner < 4; ++inner) switch ((x >> (2 * inner + turns + 1)) & 3) {
        case 0: continue;
        case 1: r += inner; break;
        case 2: goto next;
        default:
          if (r > 5000) return r;
        }
      r ^= 5;
    next:;
    }
    return r;
  });
}

TEST_CASE("constant tables of any size, and pointers into several kinds of memory") {
  static constexpr auto small = squares<50>();
  static constexpr auto large = squares<30000>();
  static constexpr const char* names[] = {"zero", "one", "three"};
  const std::vector<u32> host = sample_values<u32>(8);
  require_host_answers([](u64 x) { return small[x % 50] + large[x % 30000] + std::strlen(names[x % 3]); });
  require_host_answers([&](u64 x) {
    const u32 own[8] = {1, 2, static_cast<u32>(x), 4};
    u64 sum = 0;
    for (const u32 *p = x % 3 == 0 ? own : x % 3 == 1 ? small.data() : host.data(), *end = p + x % 5; p != end; ++p)
      sum += *p;
    return sum;
  });
}

TEST_CASE("recursion runs on a stack of limited depth") {
  require_host_answers([](u64 x) { return paths(x % 4, x / 4 % 4) + is_even(x % 30); });
  std::vector<u64> out{200};
  require_words(message_of([&] { ferry::parallel_for(1, [&](size_t i) { out[i] = paths(1, out[i]); }); }),
                {"recursion", "64", "stack-depth"});
}

TEST_CASE("function pointers and virtual calls") {
  const square a;
  const triangle b;
  for (const shape* chosen : std::initializer_list<const shape*>{&a, &b}) {
    const shape& captured = *chosen;
    bool (*const test)(u32) = chosen == &a ? is_even : is_odd;
    std::vector<u64> out(3);
    ferry::parallel_for(3, [&](size_t i) { out[i] = captured.area(i) + test(i); });
    REQUIRE(out == std::vector<u64>{test(0), captured.area(1) + test(1), captured.area(2) + test(2)});
  }
}

TEST_CASE("the target of an indirect call may use a buffer") {
  using step = void (*)(ferry::buffer<short>&, size_t);
  const step steps[] = {[](ferry::buffer<short>& b, size_t i) { b[i] = 7; }, [](ferry::buffer<short>&, size_t) {}};
  ferry::buffer<short> cells(2);
  ferry::parallel_for(2, [&](size_t i) { steps[i](cells, i); });
  REQUIRE(cells.to_vector() == std::vector<short>{7, 0});
}

TEST_CASE("work on the bits of a NaN keeps them") {
  std::vector<float> values{std::bit_cast<float>(0x7fc01234), std::bit_cast<float>(0xffffffff)};
  std::vector<u32> bits(6);
  ferry::parallel_for(2, [&](size_t i) {
    const auto own = std::bit_cast<u32>(values[i]);
    bits[3 * i] = own | 1U << 31;
    bits[3 * i + 1] = own ^ 1U << 31;
    bits[3 * i + 2] = own << 1 >> 1;
    values[i] += 1;
  });
  REQUIRE(bits == std::vector<u32>{0xffc01234, 0xffc01234, 0x7fc01234, 0xffffffff, 0x7fffffff, 0x7fffffff});
}

TEST_CASE("erfc of a float is within eight units in the last place") {
  std::vector<float> in{INFINITY, -INFINITY, 1e-30F, 11, NAN}, out(3005);
  for (int i = 0; i < 3000; ++i) in.push_back(static_cast<float>(i - 1000) / 199);
  ferry::parallel_for(in.size(), [&](size_t i) { out[i] = std::erfc(in[i]); });
  // OpenCL lets a device flush subnormal results.
  std::vector<float> tiny{-90};
  ferry::parallel_for(1, [&](size_t) { tiny[0] = std::exp(tiny[0]); });
  for (size_t i = 0; i < in.size(); ++i) {
    const auto exact = static_cast<float>(std::erfc(double{in[i]}));
    if (tiny[0] == 0 && std::fpclassify(exact) == FP_SUBNORMAL && out[i] == 0) continue;
    INFO("erfc(" << in[i] << ") is " << out[i]);
    REQUIRE((std::isnan(exact) ? std::isnan(out[i])
                               : std::abs(out[i] - exact) <= 8 * (std::nextafter(exact, 3.F) - exact)));
  }
}

TEST_CASE("a launch of one item may update what it captures") {
  int count = 0;
  const auto step = [&](size_t) { count += 2; };
  constexpr size_t one = 1;
  ferry::parallel_for(1, step);
  ferry::parallel_for(1, step);
  ferry::parallel_for(ferry::default_queue(), one, step);
  ferry::parallel_for(ferry::extent{1, 1}, {.group_size = 1}, [&](size_t, size_t) { count *= 7; });
  REQUIRE(count == 42);
}
