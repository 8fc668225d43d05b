// Orders work after other work that uses the same bytes.
#pragma once

#include <ferry/runtime/queue/completion.hpp>

namespace ferry::detail {

/// What one strand's recent work does with a block of device memory.
struct pending_use {
  std::shared_ptr<queue_state> queue;
  std::shared_ptr<strand> owner;
  std::uint64_t serial = 0; ///< Of the latest work.
  interval read{}, written{};

  bool is_done() const { return serial <= queue->finished; }
  /// Nothing need wait for it, and no failure of it is still to be heard of.
  bool is_over() const { return is_done() && !owner->is_in_doubt(serial); }
};

struct usage {
  std::vector<pending_use> uses;
  /// Its contents outlive a call, so a failure of the work that wrote them concerns whoever uses them next.
  bool passes_failures_on = false;
  bool is_exposed = false; ///< The program has its handle, so any exposed queue may be using it.
};

/// Makes the queue's later work wait for another queue's work up to a serial.
[[gnu::cold]] inline void follow(queue_state& q, const std::shared_ptr<queue_state>& other, std::uint64_t serial) {
  for (const queue_state::predecessor& known : q.predecessors)
    if (known.serial >= serial && known.queue.lock() == other) return;
  q.commands->follow(*other->commands->mark());
  std::erase_if(q.predecessors,
                [&](const auto& known) { return known.queue.expired() || known.queue.lock() == other; });
  q.predecessors.push_back({other, other->begun});
}

[[gnu::cold]] inline void add_source(const work& next, const pending_use& writer) {
  std::vector<strand::source>& sources = next.owner->sources;
  next.owner->add_doubt(next.serial);
  for (strand::source& known : sources)
    if (known.writer.lock() == writer.owner) {
      known.serial = std::max(known.serial, writer.serial);
      return;
    }
  sources.push_back({writer.owner, writer.serial});
}

/// Follows the other strands whose use conflicts. Returns the entry of the work's own strand.
inline pending_use& follow_others(const work& next, usage& memory, interval bytes, bool writes) {
  std::erase_if(memory.uses, [&](const pending_use& other) { return other.owner != next.owner && other.is_over(); });
  pending_use* own = nullptr;
  for (pending_use& other : memory.uses) {
    if (other.owner == next.owner) {
      own = &other;
      continue;
    }
    const bool has_written = other.written.overlaps(bytes);
    const bool conflicts = has_written || (writes && other.read.overlaps(bytes));
    if (conflicts && other.queue.get() != &next.queue && !other.is_done())
      follow(next.queue, other.queue, other.serial);
    if (has_written && memory.passes_failures_on && other.owner->is_in_doubt(other.serial)) add_source(next, other);
  }
  return own ? *own : memory.uses.emplace_back(pending_use{next.queue.shared_from_this(), next.owner});
}

inline void for_each_exposed_queue(device_core& device, auto visit) {
  for (const std::weak_ptr<queue_state>& entry : device.queues)
    if (const std::shared_ptr<queue_state> q = entry.lock(); q && q->is_exposed) visit(*q);
}

[[gnu::cold]] inline void follow_exposed_queues(queue_state& q) {
  for_each_exposed_queue(q.device, [&](queue_state& other) {
    if (&other != &q) q.commands->follow(*other.commands->mark());
  });
}

/// Makes the work wait for other queues' conflicting use of these bytes, and notes its own.
inline void use(const work& next, usage& memory, interval bytes, bool writes) {
  // The host's work is done at once, and raises its failure at once.
  if (next.queue.device.info.is_host) return;
  if (memory.is_exposed) follow_exposed_queues(next.queue);
  const bool is_alone = memory.uses.size() == 1 && memory.uses.front().owner == next.owner;
  pending_use& own = is_alone ? memory.uses.front() : follow_others(next, memory, bytes, writes);
  if (own.is_over()) own.read = own.written = {};
  own.serial = next.serial;
  (writes ? own.written : own.read).include(bytes);
}

/// Notes that the work fills host memory. The runtime must not read that before `await_incoming`.
inline void expect_incoming(const work& copy, interval bytes) {
  // Each launch looks at all entries, so past a few they grow instead.
  constexpr std::size_t most_entries = 16;
  std::vector<incoming_copy>& incoming = copy.queue.device.incoming;
  for (incoming_copy& known : incoming)
    if (known.queue.get() == &copy.queue && (known.bytes.overlaps(bytes) || incoming.size() >= most_entries)) {
      known.bytes.include(bytes);
      known.serial = copy.serial;
      return;
    }
  incoming.push_back({bytes, copy.queue.shared_from_this(), copy.serial});
}

/// Waits for the copies that fill any of these host bytes.
inline void await_incoming(device_core& device, interval bytes, device_lock& lock) {
  for (std::size_t i = 0; i < device.incoming.size();) {
    if (!device.incoming[i].bytes.overlaps(bytes)) {
      ++i;
      continue;
    }
    const std::shared_ptr<queue_state> q = device.incoming[i].queue;
    finish(*q, lock);
    // The list may have changed meanwhile.
    i = 0;
  }
}

} // namespace ferry::detail
