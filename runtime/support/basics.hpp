// Small helpers that every layer uses.
#pragma once

#include <ferry/runtime/support/config.hpp>

#include <atomic>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace ferry::detail {

inline std::size_t round_up(std::size_t n, std::size_t step) { return (n + step - 1) / step * step; }
/// The test saves a division in most launches.
inline std::size_t divide_up(std::size_t n, std::size_t by) { return by == 1 ? n : n / by + (n % by != 0); }

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

FERRY_DETAIL_SHARED inline std::atomic<std::uint64_t> last_id{0};
/// A number that this process has not used before, unlike an address or a driver's handle. It is never 0.
inline std::uint64_t new_id() { return ++last_id; }

/// Null if there is no memory. Release it with `std::free`.
inline void* allocate_on_host(std::size_t size, std::size_t alignment) {
  void* memory = nullptr;
  const std::size_t least = alignof(std::max_align_t);
  return posix_memalign(&memory, alignment > least ? alignment : least, size) == 0 ? memory : nullptr;
}

/// A base for objects that others point to.
struct immovable {
  immovable() = default;
  immovable(const immovable&) = delete;
  immovable& operator=(const immovable&) = delete;
  ~immovable() = default;
};

} // namespace ferry::detail
