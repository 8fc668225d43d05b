// Short, urgent launches beside a long breadth-first search, with each way in which the search can make way.
#include "harness.hpp"

#include <future>
#include <map>
#include <optional>
#include <thread>

namespace {

using namespace std::chrono_literals;
using ferry::detail::cooperation;
using steady = std::chrono::steady_clock;
using u32 = std::uint32_t;

double seconds_for(auto&& work) {
  const steady::time_point start = steady::now();
  work();
  return std::chrono::duration<double>(steady::now() - start).count();
}

/// From a corner of a grid that is tall enough for the search to last.
class grid_search {
public:
  static constexpr u32 width = 1024;

  explicit grid_search(u32 height) : height_(height), levels_(std::size_t{width} * height), frontier_(2 * width) {}

  /// The height at which a search lasts about so long, if the device has the memory.
  static u32 height_for(double seconds, double seconds_per_row) {
    const ferry::device_limits limits = ferry::default_device().limits();
    const std::size_t most_bytes = std::min({limits.max_allocation, limits.global_memory / 8, std::size_t{4} << 30});
    const std::size_t most_rows = most_bytes / sizeof(u32) / width;
    return static_cast<u32>(
        std::clamp<std::size_t>(static_cast<std::size_t>(std::max(seconds, 0.0) / seconds_per_row), width, most_rows));
  }
  u32 height() const { return height_; }

  void prepare() {
    // Levels count from 1, so that 0 is a vertex that has not been reached.
    ferry::parallel_for(levels_.size(), [&levels = levels_](std::size_t i) { levels[i] = i == 0; });
    frontier_.assign({0});
    ferry::default_queue().wait();
  }

  double run() {
    const auto visit = [&levels = levels_](u32 vertex, auto next) {
      const auto reach = [&](u32 neighbour) {
        const std::atomic_ref level(levels[neighbour]);
        u32 unreached = 0;
        if (level.compare_exchange_strong(unreached, static_cast<u32>(next.round()) + 2, std::memory_order_relaxed))
          next.push(neighbour);
      };
      if (vertex % width != 0) reach(vertex - 1);
      if (vertex % width != width - 1) reach(vertex + 1);
      if (vertex >= width) reach(vertex - width);
      if (vertex + width < levels.size()) reach(vertex + width);
    };
    return seconds_for([&] { frontier_.drain({.time_slice = 0us}, ferry::round_mode::persistent, visit); });
  }

  void check() {
    ferry::buffer<u32> is_wrong(1);
    ferry::parallel_for(levels_.size(), [&is_wrong, &levels = levels_](std::size_t i) {
      if (levels[i] != i % width + i / width + 1) std::atomic_ref(is_wrong[0]).store(1, std::memory_order_relaxed);
    });
    require(is_wrong.to_vector()[0] == 0, "the search's levels");
  }

  double time_alone() {
    prepare();
    const double seconds = run();
    check();
    return seconds;
  }

private:
  u32 height_;
  ferry::buffer<u32> levels_;
  ferry::worklist<u32> frontier_;
};

/// A launch of many more groups than the device holds, which takes about 1 ms when it is alone.
class urgent_work {
public:
  urgent_work()
      : values_(ferry::default_device().limits().compute_units * (ferry::default_device().is_gpu() ? 65'536 : 4096)) {
    // A variant, or a contest, changes the kernel's speed, so this goes on until they have settled.
    for (int pass = 0; pass < 6; ++pass) {
      steps_ = static_cast<u32>(std::clamp(steps_ * 1e-3 / time_alone(), 1.0, 16.0 * steps_));
      ferry::detail::finish_builds();
    }
  }

  void print_time_alone() { std::printf("the urgent launch alone: %.3f ms\n", time_alone() * 1e3); }

  /// From the call to the end of the wait.
  double time(ferry::queue& q) {
    total_steps_ += steps_;
    return seconds_for([&] {
      ferry::parallel_for(q, values_.size(), [&values = values_, steps = steps_](std::size_t i) {
        values[i] = scramble(values[i], steps);
      });
      q.wait();
    });
  }

  void check() const {
    std::vector<u32> last(1);
    ferry::copy(values_.subspan(values_.size() - 1), last);
    require(last[0] == scramble(0, total_steps_), "the urgent launches' values");
  }

private:
  static u32 scramble(u32 value, u32 steps) {
    for (u32 step = 0; step < steps; ++step) value = (value ^ value >> 15) * 2'654'435'761U + 1;
    return value;
  }

  double time_alone() {
    std::vector<double> times(25);
    for (double& one : times) one = time(ferry::default_queue());
    return median(times);
  }

  ferry::buffer<u32> values_;
  u32 steps_ = 16, total_steps_ = 0;
};

/// With `off`, it has normal priority.
ferry::queue queue_for(cooperation how) {
  setenv("FERRY_COOPERATION", name_of(how), 1);
  return {ferry::default_device(), how == cooperation::off ? ferry::priority::normal : ferry::priority::high};
}
cooperation in_use() { return ferry::detail::stint_planner<>::mechanism(ferry::default_queue()); }

struct contest_result {
  double search_seconds;
  std::vector<double> latencies; ///< In rising order.
};

contest_result compete(grid_search& search, urgent_work& work, ferry::queue& q) {
  // A driver may finish setting up a queue at its first launch.
  work.time(q);
  search.prepare();
  std::future<double> searching = std::async(std::launch::async, [&] { return search.run(); });
  std::vector<double> latencies;
  for (auto next = steady::now() + 20ms; searching.wait_until(next) != std::future_status::ready;) {
    latencies.push_back(work.time(q));
    next = std::max(next + 20ms, steady::now());
  }
  const double seconds = searching.get();
  search.check();
  std::ranges::sort(latencies);
  return {seconds, latencies};
}

void print_contest(cooperation how, const contest_result& result, double seconds_alone) {
  const std::vector<double>& sorted = result.latencies;
  require(!sorted.empty(), "the search ended before the first urgent launch");
  const auto percentile = [&](std::size_t percent) { return sorted[(sorted.size() * percent + 99) / 100 - 1] * 1e3; };
  std::printf("%-6s | %3zu launches, ms: median %7.3f, 90%% %7.3f, 99%% %7.3f, worst %7.3f | search %.3f s, %+.1f%%\n",
              name_of(how), sorted.size(), percentile(50), percentile(90), percentile(99), percentile(100),
              result.search_seconds, (result.search_seconds / seconds_alone - 1) * 100);
  if (in_use() != how) std::printf("       | signals were missed, and Ferry has changed to '%s'\n", name_of(in_use()));
}

/// The best first, and `off` last.
std::vector<cooperation> probe_mechanisms() {
  const ferry::queue urgent = queue_for(cooperation::offer);
  cooperation found{};
  const double seconds = seconds_for([&] { found = in_use(); });
  std::printf("the probe took %.0f ms: the host %s signal a running kernel; kernels %s; the default is '%s'\n",
              seconds * 1e3, found >= cooperation::signal ? "can" : "cannot",
              found == cooperation::offer ? "overlap" : "were not seen to overlap", name_of(found));
  std::vector<cooperation> usable;
  for (const cooperation how : {cooperation::offer, cooperation::signal, cooperation::slices, cooperation::off})
    if (how <= found) usable.push_back(how);
  return usable;
}

/// Prints what each mechanism costs a search when no urgent work comes. On a GPU, its time changes by up to a tenth
/// from launch to launch, so this takes the mean of many short searches.
void time_idle_queues(grid_search search, const std::vector<cooperation>& mechanisms) {
  constexpr int passes = 40;
  std::vector<cooperation> order = mechanisms;
  std::map<cooperation, double> seconds;
  std::mt19937 random(passes);
  for (int pass = 0; pass < passes; ++pass) {
    std::ranges::shuffle(order, random);
    for (const cooperation how : order) {
      const ferry::queue idle = queue_for(how);
      seconds[how] += search.time_alone() / passes;
    }
  }
  std::printf("a search of %u x %u with nothing competing, the mean of %d:\n", grid_search::width, search.height(),
              passes);
  for (const cooperation how : mechanisms)
    std::printf("%-6s | %.4f s, %+.1f%%\n", name_of(how), seconds[how],
                (seconds[how] / seconds[cooperation::off] - 1) * 100);
}

void benchmark() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const steady::time_point deadline = steady::now() + 30s;
  const std::vector<cooperation> mechanisms = probe_mechanisms();
  urgent_work work;

  // The first searches get the variant of a program without urgent work, which makes them a fair baseline.
  grid_search small(8 * grid_search::width);
  small.time_alone();
  ferry::detail::finish_builds();
  grid_search brief(grid_search::height_for(0.25, small.time_alone() / small.height()));
  brief.time_alone();
  ferry::detail::finish_builds();
  // Rehearsals, so that the other variants are built before the timing too.
  for (int pass = 0; pass < 2; ++pass)
    for (const cooperation how : mechanisms) {
      ferry::queue q = queue_for(how);
      compete(small, work, q);
      ferry::detail::finish_builds();
    }
  const double brief_alone = brief.time_alone();
  time_idle_queues(grid_search(grid_search::height_for(0.08, brief_alone / brief.height())), mechanisms);

  work.print_time_alone();
  std::printf("the same search, beside an urgent launch every 20 ms:\n");
  ferry::queue normal = queue_for(cooperation::off);
  print_contest(cooperation::off, compete(brief, work, normal), brief_alone);

  // The time that is left goes to one search alone, and one for each of the other mechanisms.
  const std::chrono::duration<double> left = deadline - steady::now();
  constexpr double margin = 1.35, longest = 2.8;
  const double wanted = std::min(left.count() / margin / static_cast<double>(mechanisms.size()), longest);
  grid_search lasting(grid_search::height_for(wanted, brief_alone / brief.height()));
  const double alone = lasting.time_alone();
  ferry::detail::finish_builds();
  std::printf("a search of %u x %u, %.3f s alone, beside an urgent launch every 20 ms:\n", grid_search::width,
              lasting.height(), alone);
  for (const cooperation how : std::span(mechanisms).first(mechanisms.size() - 1)) {
    if (steady::now() + std::chrono::duration<double>(alone) > deadline) {
      std::printf("%-6s | no time is left\n", name_of(how));
      continue;
    }
    ferry::queue q = queue_for(how);
    print_contest(how, compete(lasting, work, q), alone);
  }
  work.print_time_alone();
  work.check();
}

} // namespace

int main() { return run_benchmark(benchmark); }
