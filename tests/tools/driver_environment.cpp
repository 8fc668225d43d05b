// A driver gets an option only if it knows the option, and keeps those that the user gave it.
#include "test.hpp"

#include <ferry/runtime/driver_environment.hpp>

namespace {

/// The OpenCL loader stands for the driver.
std::string options_after(const char* before, const char* name, const char* library = "libOpenCL") {
  const char* const variable = "FERRY_TEST_OPTIONS";
  REQUIRE(setenv(variable, before, 1) == 0);
  const std::string values = ferry::detail::prepare_environment({.needed_option = {name, variable, library}});
  const std::string after(ferry::detail::setting(variable));
  REQUIRE(values == after + '\n');
  return after;
}

} // namespace

TEST_CASE("an option that the driver knows is added once") {
  CHECK(options_after("", "OCL_ICD_VENDORS") == "-OCL_ICD_VENDORS");
  CHECK(options_after("-own", "OCL_ICD_VENDORS") == "-own -OCL_ICD_VENDORS");
  CHECK(options_after("-OCL_ICD_VENDORS -own", "OCL_ICD_VENDORS") == "-OCL_ICD_VENDORS -own");
}

TEST_CASE("an option that would end the process is left out") {
  CHECK(options_after("-own", "no-such-option") == "-own");
  CHECK(options_after("-own", "OCL_ICD_VEN") == "-own");
  CHECK(options_after("-own", "OCL_ICD_VENDORS", "libanother") == "-own");
}
