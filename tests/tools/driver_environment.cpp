// A driver gets an option only if it knows the option, and keeps those that the user gave it.
#include "test.hpp"

#include <ferry/runtime/backend/opencl/driver_environment.hpp>

#include <dlfcn.h>

namespace {

/// Linkers put a library's constants in a segment of their own, or in that of its code.
constexpr std::array drivers = {DRIVER_WITH_SEPARATE_CODE, DRIVER_WITH_NOSEPARATE_CODE};

std::string options_after(const char* before, const char* name, const char* library) {
  const char* const variable = "FERRY_TEST_OPTIONS";
  for (const char* driver : drivers) REQUIRE(dlopen(driver, RTLD_NOW) != nullptr);
  REQUIRE(setenv(variable, before, 1) == 0);
  const std::string values = ferry::detail::prepare_environment({.needed_option = {name, variable, library}});
  const std::string after(ferry::detail::setting(variable));
  REQUIRE(values == after + '\n');
  return after;
}

} // namespace

TEST_CASE("an option that the driver knows is added once") {
  for (const char* driver : drivers) {
    CAPTURE(driver);
    CHECK(options_after("", "known-option", driver) == "-known-option");
    CHECK(options_after("-own", "known-option", driver) == "-own -known-option");
    CHECK(options_after("-known-option -own", "known-option", driver) == "-known-option -own");
  }
}

TEST_CASE("an option that would end the process is left out") {
  for (const char* driver : drivers) {
    CAPTURE(driver);
    CHECK(options_after("-own", "no-such-option", driver) == "-own");
    CHECK(options_after("-own", "known-opt", driver) == "-own");
  }
  CHECK(options_after("-own", "known-option", "libanother") == "-own");
}
