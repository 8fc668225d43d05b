// The commands that move or clear bytes, each ordered, counted and traced.
#pragma once

#include <ferry/runtime/memory/allocation.hpp>
#include <ferry/runtime/trace/statistics.hpp>

namespace ferry::detail {

inline void end_traced_transfer(const work& doing, const char* name, std::size_t size) {
  if (doing.queue.device.trace)
    doing.queue.times.end(name, "transfer", json::object({{"bytes", size}, {"for", doing.purpose}}));
}

/// Calls `enqueue`, which moves `bytes` of the memory to or from the host.
inline void transfer_by(const work& doing, direction way, allocation& memory, interval bytes, auto enqueue) {
  assert(memory.addresses.covers(bytes));
  const bool to_device = way == direction::to_device;
  use(doing, memory.users, bytes, to_device);
  (to_device ? totals.bytes_to_device : totals.bytes_to_host) += bytes.size();
  doing.queue.times.begin();
  enqueue();
  end_traced_transfer(doing, to_device ? "to device" : "to host", bytes.size());
}

inline void transfer(const work& doing, direction way, allocation& memory, interval bytes, const void* host) {
  transfer_by(doing, way, memory, bytes,
              [&] { doing.queue.commands->transfer(way, *memory.memory, bytes, const_cast<void*>(host), nullptr); });
}

inline void copy_on_device(const work& doing, allocation& from, interval source, allocation& to, interval target) {
  assert(source.size() == target.size() && !source.overlaps(target));
  use(doing, from.users, source, false);
  use(doing, to.users, target, true);
  doing.queue.times.begin();
  doing.queue.commands->copy(*from.memory, source, *to.memory, target.begin);
  end_traced_transfer(doing, "on device", source.size());
}

inline void fill(const work& doing, allocation& memory, interval bytes, std::byte value) {
  use(doing, memory.users, bytes, true);
  doing.queue.times.begin();
  doing.queue.commands->fill(*memory.memory, bytes, value);
  end_traced_transfer(doing, "clear", bytes.size());
}

} // namespace ferry::detail
