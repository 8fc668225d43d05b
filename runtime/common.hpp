// The functions that the whole runtime and the one for the host alone have in common.
#pragma once

#include <ferry/runtime/host_launch.hpp>

namespace ferry::detail {

[[gnu::visibility("default")]] inline std::atomic<std::uint64_t> last_serial{0};
FERRY_API std::uint64_t next_serial() { return ++last_serial; }

FERRY_API void throw_error(const char* message) { raise(message); }
FERRY_API void throw_negative_size(long long size) {
  raise("a size must not be negative, but is " + std::to_string(size));
}

FERRY_API void throw_short_range(const char* algorithm, const char* role, std::size_t size, std::size_t needed) {
  raise(std::string(algorithm) + " needs " + std::to_string(needed) + " elements in " + role + ", which has " +
        std::to_string(size));
}

inline void require_room_for_copy(byte_range from, byte_range to) {
  if (to.size < from.size)
    raise("cannot copy " + std::to_string(from.size) + " bytes into a range of " + std::to_string(to.size));
}

FERRY_API void host_barrier() {
  if (this_item.thread) this_item.thread->barrier();
}

FERRY_API void host_poll() {
  if (this_item.thread) this_item.thread->leave_if_failed();
  sched_yield();
}

FERRY_API void* host_group_array(const void* name, std::size_t size, std::size_t alignment, bool alternates) {
  return this_item.thread->array(name, size, alignment, alternates);
}

} // namespace ferry::detail
