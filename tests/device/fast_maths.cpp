// The bounds that docs/language.md gives for fast maths. The pragma has the effect of -ffast-math.
#include "test.hpp"

#include <cmath>

namespace {

/// Requires each error to be at most `bound(x, exact result)`.
template <class Fast, class Exact, class Bound>
void require_within(const char* name, double low, double high, Fast fast, Exact exact, Bound bound) {
  constexpr int count = 2000;
  std::vector<float> in(count), out(count);
  for (int i = 0; i < count; ++i) in[i] = static_cast<float>(low + (high - low) * (i + 0.3) / count);
  ferry::parallel_for(count, [&](size_t i) { out[i] = fast(in[i]); });
  double worst = 0;
  for (int i = 0; i < count; ++i) {
    const double x = in[i], share = std::abs(out[i] - exact(x)) / bound(x, exact(x));
    if (!(share <= worst) && !std::isnan(worst)) worst = share;
  }
  INFO(name << " from " << low << " to " << high);
  CHECK(worst <= 1);
}

#define FAST(result)                                                                                                   \
  [](float x) {                                                                                                        \
    _Pragma("float_control(precise, off)");                                                                            \
    return result;                                                                                                     \
  }
#define REQUIRE_WITHIN(low, high, fast, exact, bound)                                                                  \
  require_within(#fast, low, high, FAST(fast), [](double x) { return exact; }, bound)

constexpr auto relative = [](double, double y) { return 0x1p-21 * std::abs(y); };

} // namespace

TEST_CASE("fast division and roots") {
  REQUIRE_WITHIN(-1e6, 1e6, (x + 3) / x, (static_cast<float>(x) + 3) / x, relative);
  REQUIRE_WITHIN(1e-6, 1e3, sqrtf(x), std::sqrt(x), relative);
  REQUIRE_WITHIN(1e-6, 1e3, 3 / sqrtf(x), 3 / std::sqrt(x), relative);
}

TEST_CASE("fast exponentials and logarithms") {
  const auto growing = [](double x, double y) { return 0x1p-21 * (1 + std::abs(x)) * y; };
  REQUIRE_WITHIN(-80, 80, expf(x), std::exp(x), growing);
  REQUIRE_WITHIN(-80, 80, exp2f(x), std::exp2(x), growing);
  const auto absolute = [](double, double y) { return 0x1p-21 * std::max(1.0, std::abs(y)); };
  for (const double high : {2.0, 1e20}) {
    REQUIRE_WITHIN(0, high, logf(x), std::log(x), absolute);
    REQUIRE_WITHIN(0, high, log10f(x), std::log10(x), absolute);
  }
}

TEST_CASE("fast sines and cosines") {
  const auto absolute = [](double x, double) { return 0x1p-20 * std::max(1.0, std::abs(x)); };
  for (const double high : {3.2, 1000.0}) {
    REQUIRE_WITHIN(-high, high, sinf(x), std::sin(x), absolute);
    REQUIRE_WITHIN(-high, high, cosf(x), std::cos(x), absolute);
  }
}

/// The error of a `float`, in units in its last place.
static double units(double found, double exact) {
  return std::ldexp(std::abs(found - exact), 23 - std::max(std::ilogb(exact), -126));
}

TEST_CASE("without fast maths, powers have OpenCL's accuracy and C's special cases") {
  std::vector<float> bases, exponents;
  for (const float base : {0.F, -0.F, 1.F, -1.F, -2.5F, 1e-40F, 3e38F, INFINITY, -INFINITY, NAN})
    for (const float exponent : {0.F, 0.5F, -3.F, 2.F, 1e30F, INFINITY, -INFINITY, NAN})
      bases.push_back(base), exponents.push_back(exponent);
  for (const float base : {1e-30F, 0.3F, 0.70711F, 0.9999F, 1.0000001F, 1.41421F, 10.F, 7e20F})
    for (int binade = -152; binade <= 130; binade += 2)
      bases.push_back(base), exponents.push_back(static_cast<float>((binade + 0.37) / std::log2(double{base})));
  std::vector<float> powers(bases.size());
  ferry::parallel_for(powers.size(), [&](size_t i) { powers[i] = powf(bases[i], exponents[i]); });
  for (size_t i = 0; i < powers.size(); ++i) {
    CAPTURE(bases[i], exponents[i], powers[i]);
    const double exact = std::pow(double{bases[i]}, double{exponents[i]});
    const float rounded = powf(bases[i], exponents[i]);
    if (std::isnan(exact))
      REQUIRE(std::isnan(powers[i]));
    else if (exact == 0 || std::isinf(rounded))
      REQUIRE((powers[i] == rounded && std::signbit(powers[i]) == std::signbit(rounded)));
    else
      REQUIRE(units(powers[i], exact) <= 16);
  }
}

TEST_CASE("without fast maths, sines and cosines are within four units in the last place") {
  std::vector<float> angles{-0.F, INFINITY, NAN};
  const size_t edges = angles.size();
  for (const double high : {1e-20, 3.2, 1000.0, 1e5, 1e9})
    for (int i = -200; i < 200; ++i) angles.push_back(static_cast<float>(high * (i + 0.3) / 200));
  std::vector<float> sines(angles.size()), cosines(angles.size());
  ferry::parallel_for(angles.size(), [&](size_t i) {
    sines[i] = sinf(angles[i]);
    cosines[i] = cosf(angles[i]);
  });
  CHECK((sines[0] == 0 && std::signbit(sines[0]) && cosines[0] == 1 && std::isnan(sines[1]) && std::isnan(cosines[2])));
  for (size_t i = edges; i < angles.size(); ++i) {
    const double angle = angles[i];
    REQUIRE((units(sines[i], std::sin(angle)) <= 4 && units(cosines[i], std::cos(angle)) <= 4));
  }
}

TEST_CASE("sines and cosines of a double are within four units in the last place", "[double-maths]") {
  std::vector<double> angles{-0.0, INFINITY};
  const size_t edges = angles.size();
  for (const double high : {1e-200, 3.2, 200 * M_PI, 1e5, 1e9, 1e20})
    for (int i = -200; i < 200; ++i) angles.push_back(high * (i == 0 ? 0.3 : i) / 200);
  std::vector<double> sines(angles.size()), cosines(angles.size());
  ferry::parallel_for(angles.size(), [&](size_t i) {
    sines[i] = std::sin(angles[i]);
    cosines[i] = std::cos(angles[i]);
  });
  CHECK((sines[0] == 0 && std::signbit(sines[0]) && cosines[0] == 1 && std::isnan(sines[1]) && std::isnan(cosines[1])));
  const auto is_near = [](double found, long double exact) {
    return std::ldexp(std::abs(found - exact), 52 - std::ilogb(exact)) <= 4;
  };
  for (size_t i = edges; i < angles.size(); ++i) {
    const long double angle = angles[i];
    CAPTURE(angle);
    REQUIRE((is_near(sines[i], std::sin(angle)) && is_near(cosines[i], std::cos(angle))));
  }
}

TEST_CASE("fast powers, also of negative numbers and of zero") {
  const auto for_exponents_to = [](double most) {
    return [=](double, double y) { return 0x1p-21 * (1 + most + std::abs(std::log2(std::abs(y)))) * std::abs(y); };
  };
  REQUIRE_WITHIN(0.01, 100, powf(x, -1.5F), std::pow(x, -1.5), for_exponents_to(1.5));
  REQUIRE_WITHIN(-9, 9, powf(x, 7), std::pow(x, 7), for_exponents_to(7));
  REQUIRE_WITHIN(0.01, 20, powf(x, x), std::pow(x, x), for_exponents_to(20));
  REQUIRE_WITHIN(-9, 9, powf(x, floorf(x)), std::pow(x, std::floor(x)), for_exponents_to(9));
  REQUIRE_WITHIN(-9, 9, powf(x, static_cast<float>(static_cast<int>(x))), std::pow(x, std::trunc(x)),
                 for_exponents_to(9));
  const auto exactly = [](double, double) { return 1e-30; };
  REQUIRE_WITHIN(0, 1, powf(floorf(x), floorf(2 * x)), x < 0.5 ? 1 : 0, exactly);
}

TEST_CASE("other functions lose nothing under fast maths") {
  const auto sixteen_units = [](double, double y) { return 0x1p-19 * std::abs(y); };
  REQUIRE_WITHIN(-1.5, 1.5, tanf(x), std::tan(x), sixteen_units);
  REQUIRE_WITHIN(-5, 5, atanf(x), std::atan(x), sixteen_units);
  REQUIRE_WITHIN(-5, 5, tanhf(x), std::tanh(x), sixteen_units);
  REQUIRE_WITHIN(-5, 5, erff(x), std::erf(x), sixteen_units);
}

TEST_CASE("doubles lose nothing under fast maths", "[double-maths]") {
  // Only the last rounding is left, although the difference cancels all the bits that a float has.
  REQUIRE_WITHIN(1, 2, static_cast<float>(exp(1e-7 / x) - 1), std::expm1(1e-7 / x), relative);
}

TEST_CASE("a kernel's exact arithmetic stays so beside fast arithmetic") {
  const std::vector<float> in = sample_values<float>(500, 1000000);
  std::vector<float> fast(in.size()), exact(in.size());
  ferry::parallel_for(in.size(), [&](size_t i) {
    fast[i] = FAST(1 / (x + 1))(in[i]);
    exact[i] = (in[i] + 0x1p30F) - 0x1p30F;
  });
  for (size_t i = 0; i < in.size(); ++i) {
    REQUIRE(fast[i] * (in[i] + 1) > 0.9999F);
    REQUIRE(exact[i] == (in[i] + 0x1p30F) - 0x1p30F);
  }
}

TEST_CASE("leave to reorder is no leave to approximate") {
  std::vector<float> thirds(1000);
  ferry::parallel_for(thirds.size(), [&](size_t i) {
#pragma clang fp reassociate(on)
    thirds[i] = static_cast<float>(i) / 3;
  });
  std::vector<float> plain(thirds.size());
  ferry::parallel_for(plain.size(), [&](size_t i) { plain[i] = static_cast<float>(i) / 3; });
  REQUIRE(thirds == plain);
}
