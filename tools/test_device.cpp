// `ferry devices --test`. Each step has a process of its own, so a crash or a hang in the driver is a line of the
// report.
#include "commands.hpp"
#include "device_checks.hpp"
#include "system.hpp"

#include <ferry/device.hpp>

#include <iomanip>
#include <iostream>
#include <sys/utsname.h>

namespace {

constexpr std::chrono::seconds time_limit{60};

/// If `step` fails, this says why.
bool succeeds(const auto& step) {
  const ferry::tools::ending end = ferry::tools::run_apart(time_limit, [&] {
    try {
      step();
      return 0;
    } catch (const std::exception& problem) {
      std::cout << "FAILED: " << problem.what() << "\n";
      return 1;
    }
  });
  if (end.result) return *end.result == 0;
  if (end.is_late())
    std::cout << "FAILED: no end within " << time_limit.count() << " s\n";
  else
    std::cout << "FAILED: " << end.cause() << "\n";
  return false;
}

} // namespace

int ferry::tools::test_device() {
  // What a step has printed, such as the driver's version, must outlive its crash.
  std::cout << std::unitbuf;
  utsname system{};
  uname(&system);
  std::cout << "Ferry " FERRY_VERSION " on " << system.sysname << " " << system.release << " " << system.machine
            << "\n";
  const auto introduce = [] {
    const device tested = default_device();
    std::cout << tested.name() << "\n";
    describe_device(tested);
  };
  if (!succeeds(introduce)) return 2;

  std::size_t failures = 0;
  for (const device_check& check : device_checks()) {
    std::cout << std::left << std::setw(18) << check.name;
    failures += !succeeds([&] {
      const std::string found = check.run();
      std::cout << (found.empty() ? "ok" : "ok; ") << found << "\n";
    });
  }
  std::cout << failures << " of " << device_checks().size() << " checks failed.\n";
  return failures != 0;
}
