#pragma once

#include <stdexcept>

namespace ferry {

/// Everything that the runtime throws. The message names the kernel's line, and the capture or device at fault.
class [[gnu::visibility("default")]] error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

} // namespace ferry
