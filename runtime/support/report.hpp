// How the runtime tells the user about a problem.
#pragma once

#include <ferry/runtime/support/error.hpp>
#include <ferry/runtime/support/text.hpp>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace ferry::detail {

/// For problems that turn up where nothing can be thrown.
inline void report(std::string_view message) noexcept {
  std::fprintf(stderr, "ferry: %.*s\n", static_cast<int>(message.size()), message.data());
}

[[gnu::cold]] inline void report(text_parts parts) { report(join(parts)); }

[[noreturn, gnu::cold, gnu::noinline]] inline void raise(text_parts parts) {
  const std::string message = join(parts);
#ifdef __cpp_exceptions
  throw error(message);
#else
  report(message);
  std::abort();
#endif
}

[[noreturn]] inline void raise(std::string_view message) { raise({text_part(message)}); }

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
