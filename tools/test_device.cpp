// `ferry devices --test`. Each step has a process of its own, so a crash or a hang in the driver is a line of the
// report.
#include "commands.hpp"
#include "device_checks.hpp"

#include <ferry/device.hpp>

#include <csignal>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

constexpr unsigned most_seconds = 60;

/// Returns whether `step` has succeeded. If not, it says why.
bool run_apart(const auto& step) {
  std::cout.flush();
  const pid_t child = fork();
  if (child < 0) throw ferry::error(std::string("cannot start a process: ") + std::strerror(errno));
  if (child == 0) {
    alarm(most_seconds);
    bool has_failed = false;
    try {
      step();
    } catch (const std::exception& problem) {
      std::cout << "FAILED: " << problem.what() << "\n";
      has_failed = true;
    }
    std::cout.flush();
    _exit(has_failed);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    std::cout << "FAILED: no end within " << most_seconds << " s\n";
  else if (WIFSIGNALED(status))
    std::cout << "FAILED: " << strsignal(WTERMSIG(status)) << "\n";
  return status == 0;
}

} // namespace

int ferry::tools::test_device() {
  utsname system{};
  uname(&system);
  std::cout << "Ferry " FERRY_VERSION " on " << system.sysname << " " << system.release << " " << system.machine
            << "\n";
  const auto introduce = [] {
    const device tested = default_device();
    std::cout << tested.name() << "\n";
    describe_device(tested);
  };
  if (!run_apart(introduce)) return 2;

  std::size_t failures = 0;
  for (const device_check& check : device_checks()) {
    std::cout << std::left << std::setw(18) << check.name;
    failures += !run_apart([&] {
      const std::string found = check.run();
      std::cout << (found.empty() ? "ok" : "ok; ") << found << "\n";
    });
  }
  std::cout << failures << " of " << device_checks().size() << " checks failed.\n";
  return failures != 0;
}
