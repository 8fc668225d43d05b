// Managed memory. With FERRY_HOST_ONLY it is plain memory, which every kernel can reach.
#pragma once

#include <ferry/runtime/api/forks.hpp>
#ifndef FERRY_HOST_ONLY
#include <ferry/runtime/managed/manager.hpp>
#endif

namespace ferry::detail {

#ifdef FERRY_HOST_ONLY

FERRY_API void* allocate_managed(std::size_t size, std::size_t alignment) { return allocate_on_host(size, alignment); }
FERRY_API void free_managed(void* memory) noexcept { std::free(memory); }
FERRY_API void add_foreign(byte_range) {}
FERRY_API void remove_foreign(byte_range) noexcept {}
FERRY_API void pin_at_home(byte_range) {}
FERRY_API void unpin_at_home(byte_range) noexcept {}
FERRY_API void prefetch_bytes(open_queue&, byte_range) {}
FERRY_API bool stays_on_device(const open_queue&, byte_range) { return false; }

#else

/// A `fork` must take the devices' locks before the manager's, even if a device was in use before this.
FERRY_DETAIL_SHARED inline memory_manager& start_managing() {
  memory_manager& manager = memory_manager::instance();
  static const int status = register_fork_handlers();
  if (status != 0) raise("cannot register a handler for fork");
  return manager;
}

FERRY_API void* allocate_managed(std::size_t size, std::size_t alignment) {
  start_managing();
  return managed_heap::instance().allocate(size, alignment, block_owner::program);
}

FERRY_API void free_managed(void* memory) noexcept { managed_heap::instance().free(memory); }

FERRY_API void add_foreign(byte_range bytes) {
  if (bytes.size == 0) return;
  const interval given = interval::of(bytes);
  if (given.end < given.begin || !is_readable(given.begin) || !is_readable(given.end - 1)) {
    // Protected memory cannot be read by the system either.
    if (!may_be_protected(given.begin) || given.end < given.begin)
      raise({"manage was given ", bytes.size, " bytes that are not all readable memory of the host's"});
  }
  const runtime_scope own_allocations;
  // The heap's blocks are reachable as they are.
  if (!managed_heap::holds(given.begin)) start_managing().add_foreign(given);
}

FERRY_API void remove_foreign(byte_range bytes) noexcept {
  const runtime_scope own_allocations;
  if (managed_memory* manager = managed()) manager->remove_foreign(interval::of(bytes));
}

FERRY_API void pin_at_home(byte_range bytes) {
  // Otherwise it might start between the loan and its end.
  start_managing();
  lend(interval::of(bytes), loan_kind::write);
}

FERRY_API void unpin_at_home(byte_range bytes) noexcept { take_back(interval::of(bytes)); }

FERRY_API void prefetch_bytes(open_queue& q, byte_range bytes) {
  const interval wanted = interval::of(bytes);
  if (!managed() || wanted.empty()) return;
  if (q.device.info.host_memory != host_access::copy) {
    const loan at_home(wanted, loan_kind::read);
    return;
  }
  const device_lock lock = lock_for_use(q.device);
  resolved_captures only;
  only.reached.push_back({wanted, nullptr, false, true});
  if (const std::unique_ptr<managed_visit> visit = managed()->visit(*q.state, q.device.heap, nullptr, only)) {
    const work doing = begin_work(*q.state, "a prefetch");
    wait_on_error guard(*q.state);
    visit->begin(doing, "a prefetch");
    visit->end();
    guard.dismiss();
  }
}

FERRY_API bool stays_on_device(const open_queue& q, byte_range bytes) {
  return managed() && managed()->can_stay(q.device, interval::of(bytes));
}

#endif

} // namespace ferry::detail
