// What `ferry devices --test` tries on the default device.
#pragma once

#include <span>
#include <string>

namespace ferry::tools {

struct device_check {
  const char* name;
  /// Returns what it has found, or throws if that is wrong.
  std::string (*run)();
};

std::span<const device_check> device_checks();

} // namespace ferry::tools
