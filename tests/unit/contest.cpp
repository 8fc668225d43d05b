// Which way to run a kernel its times choose.
#include "fixtures.hpp"

#include <ferry/runtime/launch/contest.hpp>

#include <functional>

namespace {

struct given_time final : timed_commands {
  explicit given_time(double microseconds) : microseconds(microseconds) {}
  bool is_done() const override { return true; }
  std::optional<times> measure() const override { return times{0, microseconds}; }

  double microseconds;
};

constexpr launch_choice usual{}, narrow{.group_items = 128}, general{.skips_variant = true};
constexpr size_t size = 1 << 20;

struct timed_kernel {
  timed_kernel() { timing.begin(size, {narrow, general}); }

  /// A time of 0 says that the way cannot be run.
  launch_choice run(const std::function<double(launch_choice)>& time_of) {
    for (launches = 0; timing.is_open(); ++launches) {
      REQUIRE(launches < 10000);
      const std::optional<launch_choice> choice = timing.is_due() ? timing.next_trial(size) : std::nullopt;
      if (!choice) continue;
      if (*choice != usual && first_challenge == 0) first_challenge = launches;
      general_trials += *choice == general;
      if (const double time = time_of(*choice); time == 0)
        timing.withdraw(*choice);
      else
        timing.record(*choice, size, std::make_unique<given_time>(time));
    }
    return timing.choice_for({size, 1, 1});
  }

  contest timing;
  size_t launches = 0, first_challenge = 0, general_trials = 0;
};

} // namespace

TEST_CASE_METHOD(timed_kernel, "the fastest way wins, for launches of about that size") {
  REQUIRE(run([](launch_choice way) { return way == narrow ? 90 : way == general ? 300 : 100; }) == narrow);
  CHECK(first_challenge * 100 >= 30000);
  CHECK(general_trials == 2);
  CHECK(timing.choice_for({1024, 1100, 1}) == narrow);
  CHECK(timing.choice_for({size / 2, 1, 1}) == usual);
  CHECK((!timing.would_begin(size) && timing.would_begin(2 * size)));
}

TEST_CASE_METHOD(timed_kernel, "a small gain does not win") {
  REQUIRE(run([](launch_choice way) { return way == usual ? 100 : 99; }) == usual);
}

TEST_CASE_METHOD(timed_kernel, "launches that differ among themselves choose nothing") {
  const size_t period = GENERATE(2, 3, 4, 6);
  REQUIRE(run([&](launch_choice) { return launches % period == 0 ? 50 : 100; }) == usual);
}

TEST_CASE_METHOD(timed_kernel, "a kernel that gets faster as it runs chooses nothing") {
  REQUIRE(run([&](launch_choice) { return 1e6 / static_cast<double>(launches); }) == usual);
}

TEST_CASE_METHOD(timed_kernel, "a way that cannot be run leaves the contest to the others") {
  REQUIRE(run([](launch_choice way) { return way == narrow ? 0 : way == general ? 80 : 100; }) == general);
}

TEST_CASE("timing never chooses a group size that the kernel can see, nor among builds that may round differently") {
  device_info device = gpu_info();
  const descriptor kernel;
  form code;
  const auto challengers = [&](const launch_request& request) {
    return challengers_for({device, kernel, request}, code);
  };
  CHECK(challengers({launch_kind::flat, {size, 1, 1}}).size() == 3);
  CHECK(challengers({launch_kind::flat, {size, 1, 1}, {64, 1, 1}}) == std::vector{general});
  CHECK(challengers({launch_kind::groups, {size, 1, 1}}) == std::vector{general});
  code.features = feature_fast_math;
  CHECK(challengers({launch_kind::flat, {size, 1, 1}}).empty());
  device.keeps_fast_maths_as_given = true;
  CHECK(challengers({launch_kind::flat, {size, 1, 1}}).size() == 3);
  code.features |= feature_approximations;
  CHECK(challengers({launch_kind::flat, {size, 1, 1}}).empty());
}

TEST_CASE("other styles of build are tried only where the driver needs them, and the form allows them") {
  device_info device;
  const descriptor kernel;
  const launch_request request{launch_kind::flat, {size, 1, 1}};
  form code;
  const auto styles = [&] {
    return std::ranges::count_if(challengers_for({device, kernel, request}, code),
                                 [](const launch_choice& way) { return way.style != build_style::usual; });
  };
  device.traits.vectorises_blindly = true;
  CHECK(styles() == 0);
  code.knobs = {{knob_kind::build_style}};
  CHECK(styles() == 2);
  device.traits.vectorises_blindly = false;
  CHECK(styles() == 0);
}
