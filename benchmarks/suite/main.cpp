// The suite of kernels, beside the baseline that is linked: benchmark-suite [--check] [PROBLEM...]
// With --check, each side runs once and nothing is timed.
#include "../harness.hpp"
#include "workload.hpp"

#include <cmath>
#include <set>
#include <thread>

namespace {

std::set<std::string> arguments;

void check(const char* name, suite::workload& own, suite::workload& theirs) {
  for (suite::workload* work : {&own, &theirs}) {
    for (const auto& result : work->results) result.reset();
    work->run();
  }
  for (std::size_t i = 0; i < own.results.size(); ++i) {
    const auto are_close = [&](double a, double b) {
      return std::abs(a - b) <= own.results[i].tolerance * std::max(1.0, std::abs(b));
    };
    require(std::ranges::equal(own.results[i].read(), theirs.results[i].read(), are_close), name);
  }
}

/// So many runs take a few milliseconds, which hides the cost of a change from one driver to the other.
int batch_for(const contender& baseline) {
  constexpr double least_seconds = 4e-3;
  return static_cast<int>(std::ceil(least_seconds / median(race({baseline}, 1, 3)[0])));
}

/// Runs a kernel until it has its last variant, and its contest has ended.
void warm_up(contender own, int batch) {
  using ferry::detail::current_statistics;
  own.prepare = nullptr;
  const ferry::detail::statistics before = current_statistics();
  race({own}, batch, 3);
  // A kernel may have no contest.
  constexpr int rounds_to_begin = 40, rounds_to_end = 200;
  for (int round = 0; current_statistics().contests_ended == before.contests_ended; ++round) {
    if (round >= (current_statistics().contests_begun == before.contests_begun ? rounds_to_begin : rounds_to_end))
      break;
    race({own}, batch, 0);
  }
}

/// A chain of short launches can go no faster than the host enqueues them. This times that alone, for one launch.
void compare_enqueuing(std::vector<contender> both) {
  using ferry::detail::current_statistics;
  const ferry::detail::statistics before = current_statistics();
  both[0].enqueue();
  const std::size_t launches = current_statistics().pieces_enqueued - before.pieces_enqueued;
  const std::size_t planned = current_statistics().launches_planned - before.launches_planned;
  if (launches < 2) return;
  const auto wait_for_both = [both] {
    for (const contender& one : both) one.wait();
  };
  for (contender& one : both) one = {one.name, one.enqueue, [] {}, wait_for_both};
  std::printf("  %zu launches, of which Ferry plans %zu\n", launches, planned);
  compare("  enqueuing one", both, 1, static_cast<double>(launches), 5);
  wait_for_both();
}

void summarise(const char* title, const std::vector<double>& speeds) {
  double logarithms = 0;
  for (const double speed : speeds) logarithms += std::log(speed);
  std::printf("%s: geometric mean %.3f, lowest %.3f\n", title,
              std::exp(logarithms / static_cast<double>(speeds.size())), std::ranges::min(speeds));
}

void benchmark() {
  const ferry::device device = ferry::default_device();
  const suite::side own_side = suite::ferry_side(), baseline = suite::baseline_side();
  const bool only_checks = arguments.erase("--check") != 0;
  if (!baseline.select(device.name(), device.is_gpu() && !only_checks)) {
    std::printf("Left out: %s does not run on this device.\n", baseline.name);
    return;
  }
  for (const std::string& name : arguments)
    if (std::ranges::count(own_side.problems, name, &suite::problem::name) == 0)
      throw std::runtime_error("the suite has no problem named " + name);

  std::vector<double> cold_speeds, speeds;
  for (std::size_t i = 0; i < own_side.problems.size(); ++i) {
    const char* const name = own_side.problems[i].name;
    if (!arguments.empty() && !arguments.contains(name)) continue;
    const bool is_large = device.is_gpu() && !only_checks;
    suite::workload own(own_side, is_large), theirs(baseline, is_large);
    own_side.problems[i].set_up(own);
    baseline.problems[i].set_up(theirs);
    if (!only_checks) {
      std::vector<contender> both{with_ferry(own.run), {baseline.name, theirs.run, baseline.wait}};
      if (own_side.wait) both[0].wait = own_side.wait;
      // On a CPU, the other side's threads first go to sleep.
      for (contender& one : both)
        if (!is_large) one.prepare = [] { std::this_thread::sleep_for(std::chrono::milliseconds(3)); };
      const int batch = batch_for(both[1]);
      ferry::detail::pause_builds(true);
      cold_speeds.push_back(compare((name + std::string(", no variant")).c_str(), both, batch, 1, 5));
      ferry::detail::pause_builds(false);
      warm_up(both[0], batch);
      speeds.push_back(compare(name, both, batch, 1, 9));
      if (is_large) compare_enqueuing(both);
    }
    check(name, own, theirs);
  }
  if (only_checks) return;
  summarise("no variant", cold_speeds);
  summarise("with variants", speeds);
}

} // namespace

int main(int count, char** words) {
  // Otherwise each kernel would start from the last run's variant.
  setenv("FERRY_CACHE_SIZE", "0", 1);
  arguments = {words + 1, words + count};
  return run_benchmark(benchmark);
}
