// The standard library, unannotated, must give the host's answer.
#include "test.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <complex>
#include <cstring>
#include <functional>
#include <variant>

namespace {

/// `f` maps a number to an array of numbers, which may differ from the host's by so many units in the last place.
template <class T, class F> void require_near(const std::vector<T>& in, int units, F f) {
  std::vector<decltype(f(in[0]))> out(in.size());
  ferry::parallel_for(in.size(), [&](size_t i) { out[i] = f(in[i]); });
  for (size_t i = 0; i < in.size(); ++i)
    for (size_t k = 0; const auto expected : f(in[i])) {
      INFO("result " << k << " for " << in[i] << " is " << out[i][k] << ", not " << expected);
      const auto size = std::abs(expected);
      REQUIRE(std::abs(out[i][k++] - expected) <=
              units * std::numeric_limits<std::decay_t<decltype(size)>>::epsilon() * (1 + size));
    }
}

} // namespace

TEMPLATE_TEST_CASE("complex functions, on both sides of their branch cuts", "", float, double) {
  using z = std::complex<TestType>;
  const TestType zero = 0;
  const std::vector<z> in{{0.3F, 0.4F}, {-2, 0.7F},  {3, -5},   {2, zero},  {2, -zero},
                          {-2, zero},   {-2, -zero}, {zero, 3}, {-zero, 3}, {30, 1}};
  require_near(in, 32, [](z x) {
    return std::array{std::tan(x),   std::tanh(x),  std::asin(x),  std::acos(x), std::atan(x),
                      std::asinh(x), std::acosh(x), std::atanh(x), std::proj(x), std::log10(x)};
  });
}

TEST_CASE("special functions", "[double-maths]") {
  require_near(std::vector{0.1, 0.7}, 1024, [](double x) {
    return std::array{std::beta(x, 2.5), std::legendre(4, x), std::hermite(3, x), std::comp_ellint_1(x),
                      std::hypot(x, 2.0, 3.0)};
  });
}

TEST_CASE("random distributions", "[double-maths]") {
  require_near(std::vector<double>{1, 2, 3, 4, 5}, 256, [](double seed) {
    std::minstd_rand narrow(static_cast<u32>(seed));
    std::mt19937 wide(static_cast<u32>(seed));
    return std::array<double, 6>{
        std::uniform_real_distribution<float>()(wide),    std::uniform_real_distribution(2.0, 3.0)(narrow),
        std::normal_distribution(1.0, 2.0)(narrow),       std::exponential_distribution(2.0)(wide),
        double(std::bernoulli_distribution(0.4)(narrow)), double(std::poisson_distribution(3.0)(narrow))};
  });
}

TEST_CASE("algorithms, and the stable ones without their buffer") {
  require_host_answers([](u64 x) {
    std::array<int, 20> values{};
    std::minstd_rand random(static_cast<u32>(x));
    std::ranges::generate(values, [&] { return std::uniform_int_distribution(0, 99)(random); });
    std::sort(values.begin(), values.end());
    return values[x % 20] + (std::ranges::lower_bound(values, 50) - values.begin());
  });
  require_host_answers([](u64 x) {
    std::array<int, 18> values{};
    for (int i = 0; i < 18; ++i) values[i] = static_cast<int>(x >> 3 * i & 127);
    std::stable_sort(values.begin(), values.end(), [](int a, int b) { return a % 5 < b % 5; });
    return std::accumulate(values.begin(), values.end(), u64{0}, [](u64 hash, int v) { return hash * 31 + v; });
  });
}

TEST_CASE("text") {
  require_host_answers([](u64 x) {
    char text[72];
    const int base = static_cast<int>(x % 35 + 2);
    const std::string_view digits(text, std::to_chars(text, text + 72, x, base).ptr);
    u64 parsed = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), parsed, base);
    return parsed + digits.find("12") + 3 * digits.find_first_of("1a") + 5 * digits.rfind('1');
  });
  require_host_answers([](u64 x) {
    u64 hash = 0;
    const int c = static_cast<int>(x & 255);
    for (const int is :
         {std::isalpha(c), std::isdigit(c), std::isalnum(c), std::isspace(c), std::isupper(c), std::islower(c),
          std::ispunct(c), std::isxdigit(c), std::isprint(c), std::isgraph(c), std::iscntrl(c), std::isblank(c)})
      hash = hash * 2 + (is != 0);
    return (hash * 256 + std::toupper(c)) * 256 + std::tolower(c) + (std::strchr("vowels: aeiou", c) != nullptr) +
           std::div(c, 7).rem;
  });
}

TEST_CASE("calendars, variants and function wrappers") {
  require_host_answers([](u64 x) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(x % 30000))};
    const auto either = x & 1 ? std::variant<int, char>(7) : std::variant<int, char>('a');
    const std::function<u64(u64)> scale = [x](u64 v) { return v * x; };
    return scale(unsigned(date.month())) + std::visit([](auto v) { return v + sizeof v; }, either);
  });
}
