// Catches Ferry's errors, also in a program without exceptions. The core API does not include this, and so compiles
// sooner.
#pragma once

#include <ferry/runtime/support/report.hpp>

#include <optional>

namespace ferry::detail {

/// The message of the error that `action` raises, if any.
inline std::optional<std::string> error_from(auto action) {
#ifdef __cpp_exceptions
  try {
    action();
  } catch (const error& problem) {
    return problem.what();
  }
#else
  action();
#endif
  return {};
}

/// Runs `action`. If it may write the user's memory, its errors say so.
inline void with_data_at_stake(bool writes_host, auto action) {
  if (const std::optional<std::string> problem = error_from(action))
    raise({*problem, writes_host ? ". The host's data may have been written in part" : ""});
}

} // namespace ferry::detail
