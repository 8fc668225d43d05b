// The checksum of descriptors, cache entries and tuning files.
#pragma once

#include <cstdint>
#include <string_view>

namespace ferry::detail {

/// FNV-1a.
constexpr std::uint64_t hash_bytes(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : bytes) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

} // namespace ferry::detail
