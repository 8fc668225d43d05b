// Gets and frees a device's memory, directly or through a pool of free blocks. The device's lock must be held.
#pragma once

#include <ferry/runtime/memory/allocation.hpp>
#include <ferry/runtime/queue/threads.hpp>

#include <map>

namespace ferry::detail {

/// Set for good by the first `ferry::buffer`.
FERRY_DETAIL_SHARED inline std::atomic<bool> program_has_buffers{false};

class memory_pool : immovable {
public:
  /// Frees or pools memory where nothing can be thrown.
  struct disposer {
    memory_pool* pool = nullptr;

    void operator()(allocation* memory) const noexcept {
      // Such a driver has state in each thread, which may be gone.
      if (pool->device_.info.traits.runs_on_wait && thread_strands::has_ended) return;
      or_report([&] { pool->dispose(std::unique_ptr<allocation>(memory)); });
    }
  };
  /// Pending work may still use it when it goes.
  using block = std::unique_ptr<allocation, disposer>;

  explicit memory_pool(device_core& device) : device_(device), gauge_(device) {}

  /// Memory of this very size, which never enters the pool.
  block allocate_buffer(queue_state& q, std::size_t size) {
    std::unique_ptr<allocation> memory = allocate(q, size);
    if (!memory) refuse(size);
    return as_buffer(std::move(memory));
  }
  /// The same, for memory that the program has made.
  block adopt_buffer(std::unique_ptr<device_memory> memory) {
    return as_buffer(std::make_unique<allocation>(device_, gauge_, std::move(memory)));
  }

  /// Memory of at least this size, for the length of a launch or an algorithm.
  block borrow(queue_state& q, std::size_t size) {
    block memory = try_to_borrow(q, size);
    if (!memory) refuse(size);
    return memory;
  }

  /// Null if the device is full.
  block try_to_borrow(queue_state& q, std::size_t size) {
    if (device_.info.exact_memory) return {allocate(q, size).release(), {this}};
    // Sizes in steps of an eighth, so that a block serves similar requests.
    constexpr std::size_t least_step = 4096;
    const std::size_t rounded = round_up(size, std::max(std::bit_floor(size) / 8, least_step));
    for (auto [it, last] = free_.equal_range(rounded); it != last; ++it)
      if (is_ready_for(*it->second, q)) return {take(it).release(), {this}};
    return {allocate(q, rounded <= device_.info.limits.max_allocation ? rounded : size).release(), {this}};
  }

  /// No pending work may use the free blocks.
  void clear() {
    free_.clear();
    free_bytes_ = 0;
  }

  /// If not null, gives up some managed memory of a full device, and returns whether there was any.
  bool (*make_room)(device_core&) = nullptr;

private:
  using free_blocks = std::multimap<std::size_t, std::unique_ptr<allocation>>;

  block as_buffer(std::unique_ptr<allocation> memory) {
    memory->is_buffer = memory->users.passes_failures_on = true;
    program_has_buffers = true;
    return {memory.release(), {this}};
  }

  /// A block that another queue still uses would make this one wait.
  static bool is_ready_for(const allocation& memory, const queue_state& q) {
    for (const pending_use& use : memory.users.uses)
      if (use.queue.get() != &q && !use.is_done()) return false;
    return true;
  }

  std::unique_ptr<allocation> take(free_blocks::iterator it) {
    free_bytes_ -= it->first;
    return std::move(free_.extract(it).mapped());
  }

  [[gnu::cold]] std::unique_ptr<allocation> allocate(queue_state& q, std::size_t size) {
    const std::size_t limit = device_.info.limits.max_allocation;
    if (size > limit)
      device_.info.fail(
          {size, " bytes are more than the ", limit, " that one allocation may have; work in smaller pieces"});
    reap(q);
    // A driver may allocate lazily, or swap, so it is not asked for more than it has while there is a choice.
    const auto is_too_much = [&] { return gauge_.in_use() + size > device_.info.limits.global_memory; };
    if (make_room && is_too_much()) do {
        free_all_that_can_be();
      } while (is_too_much() && make_room(device_));

    std::unique_ptr<device_memory> memory = device_.driver->allocate(size);
    if (!memory) do {
        free_all_that_can_be();
        memory = device_.driver->allocate(size);
      } while (!memory && make_room && make_room(device_));
    return memory ? std::make_unique<allocation>(device_, gauge_, std::move(memory)) : nullptr;
  }

  [[noreturn, gnu::cold]] void refuse(std::size_t size) const {
    device_.info.fail({"out of memory for ", size, " more bytes; free some buffers, or work in smaller pieces"});
  }

  [[gnu::cold]] void free_all_that_can_be() {
    for (const std::weak_ptr<queue_state>& entry : device_.queues)
      if (const std::shared_ptr<queue_state> q = entry.lock()) {
        q->commands->finish();
        reap(*q);
      }
    clear();
  }

  /// Frees the memory once the work that uses it is done.
  [[gnu::cold]] static void release(std::unique_ptr<allocation> memory) {
    const std::vector<pending_use> uses = std::move(memory->users.uses);
    const std::shared_ptr<allocation> shared = std::move(memory);
    for (const pending_use& use : uses)
      if (!use.is_done()) keep_until_done(*use.queue, shared);
    if (shared->users.is_exposed)
      for_each_exposed_queue(shared->device, [&](queue_state& q) { keep_until_done(q, shared); });
  }

  /// A pooled block's next user is ordered after its pending work, as for any buffer.
  void dispose(std::unique_ptr<allocation> memory) {
    const std::size_t limit = device_.info.limits.global_memory / 8, size = memory->addresses.size();
    if (memory->is_buffer || size > limit || device_.info.exact_memory) return release(std::move(memory));
    while (free_bytes_ + size > limit) release(take(std::prev(free_.end())));
    free_bytes_ += size;
    free_.emplace(size, std::move(memory));
  }

  device_core& device_;
  memory_gauge gauge_;
  free_blocks free_; ///< By size.
  std::size_t free_bytes_ = 0;
};

using device_block = memory_pool::block;

} // namespace ferry::detail
