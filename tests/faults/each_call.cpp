// Makes each OpenCL call fail in turn: those of a first launch in new processes, and then those of later work.
#include "layer.hpp"

#include <ferry/ferry.hpp>
#include <ferry/runtime/api/state.hpp>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

using std::size_t;

void require(bool holds, const char* what) {
  if (holds) return;
  const char* call = layer().failed;
  std::printf("FAILED: %s, after a fault in call %ld, of %s\n", what, layer().failing_call.load(),
              call ? call : "nothing");
  std::fflush(stdout);
  _exit(1);
}

template <class Range> bool all_are(const Range& values, int wanted) {
  return std::ranges::all_of(values, [&](int v) { return v == wanted; });
}

/// `action` takes `data` from ones to `wanted`. An error leaves the ones, or says that it may not have.
void update(std::vector<int>& data, int wanted, auto action) {
  try {
    action();
  } catch (const ferry::error& problem) {
    require(all_are(data, 1) || std::strstr(problem.what(), "may have been written"),
            "the host's data changed unannounced");
    throw;
  }
  require(all_are(data, wanted), "a result is wrong");
}

void add_on_host_data(size_t size) {
  std::vector<int> data(size, 1);
  const std::vector<int> steps(size, 2);
  update(data, 3, [&] { ferry::parallel_for(size, [&](size_t i) { data.at(i) += steps[i]; }); });
}

void first_launch() { add_on_host_data(100); }

void later_work() {
  add_on_host_data(100);
  add_on_host_data(size_t{1} << 21); // Through pinned staging, on a discrete device.

  std::vector<int, ferry::pinned_allocator<int>> pinned(50, 4);
  ferry::queue first, second;
  ferry::buffer<int> a(first, pinned.size()), b(first, pinned.size());
  ferry::copy_async(first, pinned, a);
  const std::array<int, 3> table{1, 2, 3};
  ferry::parallel_for(second, a.size(), [&a, table](size_t i) {
    if (a[i] < 0) std::printf("negative\n");
    a[i] += table[a[i] % 3];
  });
  ferry::copy(first, a, b);
  std::vector<int> back(b.size(), 1);
  update(back, 6, [&] { ferry::copy(second, b, back); });
  require(ferry::parallel_reduce(b.size(), 0, std::plus<>{}, [&](size_t i) { return b[i]; }) == 300, "a sum is wrong");

  ferry::buffer<int> counts(2);
  for (int step = 1; step <= 3; ++step) ferry::parallel_for(2, [&](size_t i) { counts[i] += step; });
  require(all_are(counts.to_vector(), 6), "a repeated launch is wrong");

  std::vector<std::vector<int>> rows(3, std::vector<int>(5, 1));
  update(rows[2], 8, [&] { ferry::parallel_for(ferry::extent{3, 5}, [&](size_t y, size_t x) { rows[y][x] += 7; }); });
}

off_t bytes_reported() { return lseek(STDERR_FILENO, 0, SEEK_CUR); }

/// Returns whether the work reached the failing call.
bool survives(long call, void (*work)()) {
  layer().failed = nullptr;
  layer().failing_call = layer().calls + call;
  const off_t reported = bytes_reported();
  try {
    work();
    // Only the loss of something that is not needed may pass without an error.
    const std::string_view name = layer().failed ? layer().failed.load() : "clRelease";
    const auto is = [&](auto... start) { return (name.starts_with(start) || ...); };
    require(is("clRelease", "clSVMAlloc", "clGetProgramInfo", "clCreateProgramWithBinary", "clBuildProgram") ||
                // A destructor cannot throw.
                bytes_reported() > reported,
            "the fault was ignored");
  } catch (const ferry::error& problem) {
    require(layer().failed != nullptr, problem.what());
  }
  const bool reached = layer().failed != nullptr;
  if (!reached) layer().failing_call = 0;
  work();
  return reached;
}

} // namespace

int main() {
  require(dup2(memfd_create("reports", 0), STDERR_FILENO) == STDERR_FILENO, "stderr cannot be redirected");
  long cold = 0, warm = 0;
  constexpr int past_the_last = 7;
  for (int status = 0; status != past_the_last;) {
    ++cold;
    const pid_t child = fork();
    if (child == 0) _exit(survives(cold, first_launch) ? 0 : past_the_last);
    require(waitpid(child, &status, 0) == child && WIFEXITED(status), "a process crashed");
    status = WEXITSTATUS(status);
    require(status == 0 || status == past_the_last, "a process failed");
  }

  const auto handles_at_rest = [] {
    ferry::default_queue().wait();
    ferry::detail::finish_builds();
    // What the runtime keeps for later depends on timing.
    ferry::detail::device_state& device = ferry::detail::access::state(ferry::default_device());
    device.heap.pool.clear();
    device.host_blocks.clear();
    return layer().live_handles.load();
  };
  for (int run = 0; run < 4; ++run) {
    later_work();
    ferry::detail::finish_builds();
  }
  const long handles = handles_at_rest();
  while (survives(++warm, later_work)) require(handles_at_rest() <= handles, "a handle leaked");
  require(cold > 20 && warm > 50, "the layer saw too few calls");
  std::printf("%ld and %ld faults on %s\n", cold - 1, warm - 1, ferry::default_device().name().c_str());
}
