// What the whole runtime and the one for the host alone have in common.
#pragma once

#include <ferry/runtime/launch.hpp>
#include <ferry/runtime/report.hpp>

#include <atomic>

namespace ferry::detail {

FERRY_API std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

FERRY_API void throw_error(const char* message) { raise(message); }
FERRY_API void throw_negative_size(long long size) {
  raise("a size must not be negative, but is " + std::to_string(size));
}

FERRY_API void throw_short_range(const char* algorithm, const char* role, std::size_t size, std::size_t needed) {
  raise(std::string(algorithm) + " needs " + std::to_string(needed) + " elements in " + role + ", which has " +
        std::to_string(size));
}

/// As in "item 7" or "group x=1 y=2 z=0".
inline std::string describe_item(launch_kind kind, const triple& id) {
  const std::string who = kind == launch_kind::flat || kind == launch_kind::items ? "item " : "group ";
  if (id[1] == 0 && id[2] == 0) return who + std::to_string(id[0]);
  return who + "x=" + std::to_string(id[0]) + " y=" + std::to_string(id[1]) + " z=" + std::to_string(id[2]);
}

/// A poll takes a few nanoseconds on a CPU, where a thread may take milliseconds to wake.
inline constexpr unsigned cpu_patience = 1U << 23;

} // namespace ferry::detail
