// The copies that users ask for, on one device. The device's lock must be held.
#pragma once

#include <ferry/runtime/memory/staging.hpp>

namespace ferry::detail {

/// The ranges may overlap.
inline void copy_between_buffers(queue_state& q, device_heap& heap, allocation& from, interval source, allocation& to,
                                 interval target) {
  if (!source.overlaps(target)) return copy_on_device(begin_work(q, "a copy"), from, source, to, target);
  const device_block between = heap.pool.borrow(q, source.size());
  const work doing = begin_work(q, "a copy");
  copy_on_device(doing, from, source, *between, between->part(0, source.size()));
  copy_on_device(doing, *between, between->part(0, source.size()), to, target);
}

/// A copy between the host and a device.
struct host_copy {
  direction way;
  allocation& memory;
  interval bytes;
  std::byte* host;

  interval host_bytes() const { return interval::of({host, bytes.size()}); }
};

inline void start_copy(queue_state& q, const host_copy& copy) {
  const work doing = begin_work(q, "a copy");
  wait_on_error guard(q);
  transfer(doing, copy.way, copy.memory, copy.bytes, copy.host);
  q.commands->flush();
  if (copy.way == direction::to_host && !q.device.info.is_host) expect_incoming(doing, copy.host_bytes());
  guard.dismiss();
}

/// Returns the message of a kernel's failure that the caller must raise.
inline std::optional<std::string> copy_and_wait(queue_state& q, device_heap& heap, const host_copy& copy,
                                                device_lock& lock) {
  // A staged transfer holds the lock, so it should not have kernels to wait for.
  if (staging_pays(q.device.info, heap, copy.host, copy.bytes.size())) finish(q, lock);
  constexpr std::size_t small = std::size_t{64} << 10;
  const bool lands_in_block = q.device.info.is_gpu && copy.way == direction::to_host && copy.bytes.size() <= small;
  const host_block landing = lands_in_block ? q.borrow_host_block(copy.bytes.size()) : nullptr;

  wait_on_error guard(q);
  transfer_soon(begin_work(q, "a copy"), heap, copy.way, copy.memory, copy.bytes,
                landing ? bytes_of(landing) : copy.host);
  std::optional<std::string> failure = wait_for_own_work(q, lock);
  guard.dismiss();
  if (landing) std::memcpy(copy.host, bytes_of(landing), copy.bytes.size());
  return failure;
}

} // namespace ferry::detail
