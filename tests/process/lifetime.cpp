// Devices at the edges of a process's life: in a child of `fork`, and after `main`. It exits with 0 if all is well.
#include <ferry/ferry.hpp>

#include <atomic>
#include <cstdio>
#include <string_view>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

using numbers = std::vector<int>;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "FAILED: %s\n", what);
  _exit(1);
}

/// It is made before any driver is loaded, so the drivers' exit handlers would run before its destructor.
struct ledger {
  ~ledger() {
    if (!totals) return;
    numbers seen(2);
    // A kernel that no driver has built yet.
    ferry::parallel_for(2, [&](std::size_t i) { seen[i] = (*totals)[i]++ + 10 * ferry::on_device(); });
    require(seen == numbers{15, 15} && totals->to_vector() == numbers{6, 6}, "a launch from a destructor");
    std::puts("the destructor ran");
  }

  std::optional<ferry::buffer<int>> totals;
} books;

void in_child(auto action) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    action();
    std::exit(0);
  }
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0, "the end of a child");
}

void use_devices_in_child(const ferry::buffer<int>& inherited) {
  numbers cells(3);
  const auto mark = [&](ferry::queue& q) { ferry::parallel_for(q, 3, [&](std::size_t i) { cells[i] = 1; }); };
  const auto is_refused = [](auto action) {
    try {
      action();
    } catch (const ferry::error& problem) {
      return std::string_view(problem.what()).find("child of fork") != std::string_view::npos;
    }
    return false;
  };
  require(is_refused([&] { mark(ferry::default_queue()); }) && cells == numbers(3), "a child's launch");
  require(is_refused([&] { inherited.to_vector(); }) && is_refused([] { ferry::queue().wait(); }), "a child's copy");
  ferry::queue host(ferry::host_device());
  mark(host);
  require(cells == numbers(3, 1), "a child's launch on the host");
}

void fork_with_work_pending() {
  constexpr int steps = 30;
  ferry::buffer<int> counts(1000);
  for (const bool uses_devices : {false, true}) {
    for (int step = 0; step < steps; ++step) ferry::parallel_for(counts.size(), [&](std::size_t i) { ++counts[i]; });
    in_child([&] {
      if (uses_devices) use_devices_in_child(counts);
    });
  }
  require(counts.to_vector() == numbers(counts.size(), 2 * steps), "the parent's work");
}

/// The other thread does not wait for its kernel, as a child may hang on what a waiting thread holds in the driver.
void fork_during_a_build() {
  ferry::buffer<int> cells(1);
  std::atomic<bool> is_built = false, may_end = false;
  const std::jthread builder([&] {
    ferry::parallel_for(1, [&](std::size_t i) { cells[i] = 7; });
    is_built = true;
    may_end.wait(false);
  });
  while (!is_built) {
    usleep(5000);
    in_child([] {});
  }
  may_end = true;
  may_end.notify_one();
}

/// Managed memory starts later than the device, and each has locks that `fork` takes.
void fork_during_managed_launches() {
  constexpr int steps = 200;
  ferry::vector<int> cells(100000);
  std::atomic<bool> is_done = false;
  const std::jthread launcher([&] {
    for (int step = 1; step <= steps; ++step) {
      ferry::parallel_for(cells.size(), [&](std::size_t i) { ++cells[i]; });
      require(cells[step] == step, "a launch beside a fork");
    }
    is_done = true;
  });
  while (!is_done) {
    usleep(1000);
    in_child([] { _exit(0); });
  }
}

} // namespace

int main(int argc, char** argv) {
  fork_with_work_pending();
  if (argc > 1 && std::string_view(argv[1]) == "threads") {
    fork_during_a_build();
    fork_during_managed_launches();
  }
  ferry::buffer<int>& totals = books.totals.emplace(2);
  ferry::parallel_for(2, [&](std::size_t i) { totals[i] = 5; });
}
