// Errors, counts, and what kernels need on the host device.
#pragma once

#include <ferry/runtime/api/api.hpp>
#include <ferry/runtime/backend/host/threads.hpp>

namespace ferry::detail {

FERRY_API void throw_error(const char* message) { raise(message); }

FERRY_API void throw_bad_alloc() {
#ifdef __cpp_exceptions
  throw std::bad_alloc();
#else
  raise("the host is out of memory");
#endif
}

FERRY_API void throw_negative_size(long long size) {
  raise("a size must not be negative, but is " + std::to_string(size));
}

FERRY_API void throw_short_copy(std::size_t from, std::size_t to) {
  raise({"cannot copy ", from, " bytes into a range of ", to});
}

FERRY_API void throw_short_range(const char* algorithm, const char* role, std::size_t size, std::size_t needed) {
  raise({algorithm, " needs ", needed, " elements in ", role, ", which has ", size});
}

FERRY_API std::uint64_t next_id() { return new_id(); }

FERRY_API statistics current_statistics() {
  return {totals.bytes_to_device, totals.bytes_to_host,   totals.staged_transfers,
          totals.programs_built,  totals.programs_loaded, totals.launches_planned,
          totals.pieces_enqueued, totals.contests_begun,  totals.contests_ended};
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
