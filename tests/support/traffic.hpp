// For tests of what managed memory moves.
#pragma once

#include "test.hpp"

#include <fstream>

inline constexpr size_t chunk_bytes = size_t{64} << 10;

/// Whether managed memory should stay on the default device.
inline bool keeps_copies() { return ferry::default_device().is_gpu(); }

/// Whether the system could read the byte now, for a call that Ferry does not see.
inline bool is_open_to_system(const void* address) {
  std::ifstream mappings("/proc/self/maps");
  std::uintptr_t begin = 0, end = 0;
  char dash = 0;
  for (std::string rest; mappings >> std::hex >> begin >> dash >> end >> std::ws && std::getline(mappings, rest);)
    if (reinterpret_cast<std::uintptr_t>(address) - begin < end - begin) return rest.starts_with("rw");
  return false;
}

/// Counts the bytes that cross between one question and the next.
class traffic {
public:
  /// Where memory stays on the device, requires that so many whole chunks have moved each way.
  void require(size_t to_device, size_t to_host) {
    const ferry::detail::statistics before = std::exchange(last_, ferry::detail::current_statistics());
    if (!keeps_copies()) return;
    REQUIRE((last_.bytes_to_device - before.bytes_to_device) / chunk_bytes == to_device);
    REQUIRE((last_.bytes_to_host - before.bytes_to_host) / chunk_bytes == to_host);
  }

private:
  ferry::detail::statistics last_ = ferry::detail::current_statistics();
};
