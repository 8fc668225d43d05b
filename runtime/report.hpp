// How the runtime tells the user about a problem.
#pragma once

#include <ferry/error.hpp>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace ferry::detail {

/// For problems that turn up where nothing can be thrown.
inline void report(std::string_view message) noexcept {
  std::fprintf(stderr, "ferry: %.*s\n", static_cast<int>(message.size()), message.data());
}

[[noreturn]] inline void raise(const std::string& message) {
#ifdef __cpp_exceptions
  throw error(message);
#else
  report(message);
  std::abort();
#endif
}

/// Runs `action` in a destructor or the like.
inline void or_report(auto action) noexcept {
#ifdef __cpp_exceptions
  try {
    action();
  } catch (const std::exception& problem) {
    report(problem.what());
  }
#else
  action();
#endif
}

} // namespace ferry::detail
