#include "capture_trial.hpp"

#include <algorithm>
#include <cstdio>
#include <sys/mman.h>
#include <sys/wait.h>
#include <system_error>
#include <thread>
#include <unistd.h>

namespace {

/// Another thread, which counts in memory beside the kernel's while it lives. A write-back of bytes that the kernel did
/// not write loses some of its counts.
class bystander {
public:
  explicit bystander(std::vector<u32*> tallies) : tallies_(std::move(tallies)) {
    for (u32* tally : tallies_) *tally = 0;
    if (!tallies_.empty()) thread_ = std::jthread([this](const std::stop_token& stop) { count(stop); });
  }

  /// Stops the thread.
  bool lost_counts() {
    thread_ = {};
    return std::ranges::any_of(tallies_, [&](const u32* tally) { return *tally != rounds_; });
  }

private:
  void count(const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++rounds_) {
      for (u32* tally : tallies_) ++std::atomic_ref(*tally);
      // Spinning would take a core from the device.
      std::this_thread::sleep_for(std::chrono::microseconds(10));
    }
  }

  std::vector<u32*> tallies_;
  u32 rounds_ = 0;
  std::jthread thread_;
};

ferry::queue& host_queue() {
  static ferry::queue queue(ferry::host_device());
  return queue;
}

std::string first_difference(const graph_state& found, const graph_state& expected) {
  for (std::size_t part = 0; part < expected.size(); ++part) {
    const auto& [name, wanted] = expected[part];
    const std::vector<std::size_t>& values = found[part].second;
    if (values.size() != wanted.size()) return name + " are lost: it leads to no store";
    const auto [value, other] = std::ranges::mismatch(values, wanted);
    if (value != values.end())
      return "number " + std::to_string(value - values.begin()) + " of " + name + " is " + std::to_string(*value) +
             ", not " + std::to_string(*other);
  }
  return "";
}

/// Empty if there is none.
std::string fault_in(const trial::outcome& found, const trial::outcome& expected) {
  if (!found.error.empty()) return found.may_be_refused ? "" : "it was refused: " + found.error;
  if (found.lost_ticks) return "it overwrote what another thread wrote";
  const std::string difference = first_difference(found.state, expected.state);
  return !difference.empty() && found.may_be_refused ? difference + "; an error would have been right too" : difference;
}

/// It is shared with the process that launches, so that a crash there has a seed too.
struct progress {
  std::size_t kernel = 0;
  unsigned wiring = 0;
  std::size_t graphs = 0, refused = 0, mismatches = 0;
};

void compare_graph(const random_kernel& kernel, unsigned number, bool is_hot, progress& counts) {
  const std::uint64_t seed = std::uint64_t{kernel.seed} << 32 | number;
  // One after the other, as both use the same global variables.
  trial on_host(trial::place::host, seed, is_hot);
  kernel.run(on_host);
  trial on_device(trial::place::device, seed, is_hot);
  kernel.run(on_device);

  for (std::size_t launch = 0; launch < on_device.outcomes().size(); ++launch) {
    const std::string fault = fault_in(on_device.outcomes()[launch], on_host.outcomes().at(launch));
    if (fault.empty()) continue;
    std::printf("MISMATCH in seed %u, wiring %u (%s), launch %zu: %s\n", kernel.seed, number, is_hot ? "hot" : "cold",
                launch, fault.c_str());
    std::fflush(stdout);
    ++counts.mismatches;
    return;
  }
  if (!on_device.outcomes().back().error.empty()) ++counts.refused;
}

struct scope {
  std::size_t kernels = ~std::size_t{0};
  unsigned wirings = 20;
  bool is_cold = false;
};

scope scope_from(std::span<char*> arguments) {
  scope wanted;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string_view option = arguments[i];
    const bool has_value = i + 1 < arguments.size();
    if (option == "--cold")
      wanted.is_cold = true;
    else if (option == "--kernels" && has_value)
      wanted.kernels = std::stoul(arguments[++i]);
    else if (option == "--wirings" && has_value)
      wanted.wirings = std::stoul(arguments[++i]);
    else
      throw std::invalid_argument("the options are --kernels COUNT, --wirings COUNT and --cold");
  }
  return wanted;
}

/// Goes on from the kernel that `done` names.
void compare_kernels(std::span<const random_kernel> kernels, const scope& wanted, progress& done) {
  // Each hot wiring may cost a build. The cold ones after it run on its variant where they can.
  constexpr unsigned hot_period = 6, first_hot = 3;
  for (; done.kernel < kernels.size(); ++done.kernel)
    for (done.wiring = 0; done.wiring < wanted.wirings; ++done.wiring) {
      ++done.graphs;
      compare_graph(kernels[done.kernel], done.wiring, !wanted.is_cold && done.wiring % hot_period == first_hot, done);
    }
  const ferry::device device = ferry::default_device();
  std::printf("%zu graphs of %zu kernels on %s, from %s: %zu mismatches, and %zu refusals that the manual allows\n",
              done.graphs, kernels.size(), device.name().c_str(), to_string(device.image()), done.mismatches,
              done.refused);
}

/// Runs `work` in a process of its own, and returns its status as waitpid gives it.
int run_in_child(const std::function<void()>& work) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    work();
    std::exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) throw std::system_error(errno, std::generic_category());
  return status;
}

} // namespace

trial::trial(place where, std::uint64_t seed, bool is_hot)
    : where_(where), is_hot_(is_hot), queue_(where == place::device ? ferry::default_queue() : host_queue()),
      wires_(seed, queue_) {}

void trial::use_results(bool in_buffer) {
  if (in_buffer) {
    results_in_buffer_ = ferry::buffer<u32>(queue_, most_active);
    results_ = results_in_buffer_.subspan(0);
  } else {
    results_on_host_.assign(most_active, 0);
    results_ = results_on_host_;
  }
}

trial::outcome trial::launch_once(const std::function<void()>& launch_kernel, bool is_last) {
  wires_.connect();
  outcome result;
  result.may_be_refused = wires_.may_be_refused();
  bystander other_thread(where_ == place::device ? wires_.tallies() : std::vector<u32*>());
  std::vector<std::size_t> sums;
  try {
    launch_kernel();
    // The kernel may still be running.
    if (has_managed_heap) sums = wires_.use_from_threads();
    queue_.wait();
  } catch (const ferry::error& problem) {
    result.error = problem.what();
    return result;
  }
  result.lost_ticks = other_thread.lost_counts();
  // To look at managed memory is to bring it home, and some must stay away until the next launch.
  if (!has_managed_heap || is_last || wires_.below(2) == 0) result.state = wires_.state();
  result.state.push_back({"the threads' sums", sums});
  std::vector<u32> results(most_active);
  ferry::copy(queue_, results_, results);
  result.state.push_back({"the results", {results.begin(), results.end()}});
  return result;
}

void trial::run(const std::function<void()>& launch_kernel) {
  // The second launch can be a replay of the first. Those after it must notice what has changed.
  constexpr int launches = 5, first_changed = 2;
  for (int launch = 0; launch < launches; ++launch) {
    if (launch >= first_changed) wires_.change_something();
    outcomes_.push_back(launch_once(launch_kernel, launch + 1 == launches));
    if (!outcomes_.back().error.empty()) return;
    // Smaller launches use the variant too, if its assumptions hold.
    is_hot_ = false;
  }
}

int compare_with_host(std::span<char*> arguments, std::initializer_list<random_kernel> all) try {
  const scope wanted = scope_from(arguments);
  const std::span kernels(all.begin(), std::min(all.size(), wanted.kernels));
  void* shared = mmap(nullptr, sizeof(progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  progress& done = *new (shared) progress;

  while (const int status = run_in_child([&] { compare_kernels(kernels, wanted, done); })) {
    if (!WIFSIGNALED(status) || done.kernel == kernels.size()) return 1;
    std::printf("MISMATCH in seed %u, wiring %u: it died of signal %d\n", kernels[done.kernel].seed, done.wiring,
                WTERMSIG(status));
    ++done.mismatches;
    ++done.kernel;
  }
  return done.graphs != 0 && done.mismatches == 0 ? 0 : 1;
} catch (const std::exception& problem) {
  std::printf("%s\n", problem.what());
  return 1;
}
