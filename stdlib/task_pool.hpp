#pragma once

#include <ferry/buffer.hpp>
#include <ferry/grid.hpp>
#include <ferry/stdlib/rounds.hpp>
#include <ferry/stdlib/task_protocol.hpp>

#include <bit>

namespace ferry {

struct task_statistics {
  std::size_t launches = 0; ///< More than one if the pool yielded, or groups spawned more than they could keep.
  std::size_t steals = 0;   ///< Batches that one group took from another.
};

/// Runs tasks that may spawn more, each exactly once and in no fixed order. A task sees what its parent wrote, and
/// must not wait for another. Each group keeps the tasks it spawns, and idle groups steal them.
/// `capacity` tasks can always wait at once; more may be a `ferry::error`. Any error leaves the pool empty.
template <class T> class task_pool {
  /// The pool's memory in one launch. Tasks that a group cannot keep go to `spill`, and join the backlog afterwards.
  struct view {
    std::span<const T> backlog;
    std::span<T> spill, rings;
    std::span<detail::task_deque<T>> deques;
    std::span<detail::task_counters<T>> counters;
    std::uint32_t ring_size; ///< A power of two, so that positions may wrap.

    T& slot(std::uint32_t deque, std::uint32_t position) const {
      return rings[std::size_t{deque} * ring_size + (position & (ring_size - 1))];
    }

    /// An overflow only stops the launch, and the host raises it: a kernel that can fail has slower barriers.
    void put_aside(const T& task) const {
      const std::atomic_ref spilled(counters[0].spilled);
      const std::uint32_t at = spilled.fetch_add(1, std::memory_order_relaxed);
      if (at < spill.size()) {
        spill[at] = task;
        return;
      }
      spilled.store(static_cast<std::uint32_t>(spill.size()) + 1, std::memory_order_relaxed);
      std::atomic_ref(counters[0].stop).store(1, std::memory_order_relaxed);
    }
  };

public:
  /// What a running task is given.
  class context {
  public:
    void spawn(const T& task) const {
      const std::uint32_t n = std::atomic_ref(scheduler_->spawned).fetch_add(1, std::memory_order_relaxed);
      if (n < scheduler_->room)
        memory_.slot(scheduler_->self, scheduler_->top + n) = task;
      else
        memory_.put_aside(task);
    }

    /// The group that runs the task, among those of the current launch.
    std::size_t group_id() const { return scheduler_->self; }
    std::size_t group_count() const { return scheduler_->groups; }

  private:
    friend task_pool;
    context(const view& memory, detail::task_scheduler<T>* scheduler) : memory_(memory), scheduler_(scheduler) {}

    view memory_;
    detail::task_scheduler<T>* scheduler_;
  };

  task_pool(queue& q, detail::count auto capacity) : queue_(q), backlog_(q, checked(detail::to_size(capacity))) {}
  explicit task_pool(detail::count auto capacity) : task_pool(default_queue(), capacity) {}

  std::size_t capacity() const { return backlog_.size(); }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  /// For the host. `tasks` may be on the host or the device.
  template <range R> void push_range(const R& tasks) {
    const std::size_t count = detail::elements(tasks).size();
    // An error below leaves the pool empty.
    const std::size_t before = std::exchange(size_, 0);
    require_room(before + count);
    ferry::copy(queue_, tasks, backlog_.subspan(before));
    size_ = before + count;
  }
  void push(const T& task) { push_range(std::span(&task, 1)); }

  /// Runs `body(task, context)` for every task, and waits until none is left. With a time slice, the kernel returns
  /// to the host that often, between tasks, and is launched again.
  template <class Body> task_statistics run(const options& settings, Body&& body) {
    const detail::traced_step step(queue_, "task pool");
    const workspace space(queue_, detail::shape_for_persistent(queue_, settings), capacity());
    task_statistics statistics;
    for (detail::stint_planner<> stints(queue_, settings); size_ != 0; ++statistics.launches) {
      const std::size_t waiting = std::exchange(size_, 0);
      const detail::stint plan = stints.begin();
      const auto start = std::chrono::steady_clock::now();
      const detail::task_counters<T> result = launch(settings, space, waiting, plan, body);
      stints.end(result.stop != 0, std::chrono::steady_clock::now() - start);
      carry_over(space, waiting, result);
      statistics.steals += result.steals;
    }
    return statistics;
  }
  template <class Body> task_statistics run(Body&& body) { return run(options{}, body); }

private:
  friend detail::stint_taker;

  /// The memory that the launches of one run share.
  struct workspace {
    workspace(queue& q, const detail::persistent_shape& shape, std::size_t capacity)
        : ring_size(static_cast<std::uint32_t>(std::bit_ceil(std::max<std::size_t>(4 * shape.group_size, 256)))),
          spill(q, capacity), rings(q, shape.groups * ring_size), deques(q, shape.groups), counters(q, 1) {}

    std::uint32_t ring_size;
    detail::scratch<T> spill, rings;
    detail::scratch<detail::task_deque<T>> deques;
    detail::scratch<detail::task_counters<T>> counters;
  };

  template <class Body>
  detail::task_counters<T> launch(const options& settings, const workspace& space, std::size_t waiting,
                                  const detail::stint& plan, Body& body) {
    const view memory{backlog_.subspan(0, waiting), space.spill.span(),    space.rings.span(),
                      space.deques.span(),          space.counters.span(), space.ring_size};
    detail::zero_bytes(queue_, {memory.deques.data(), memory.deques.size_bytes()});
    detail::zero_bytes(queue_, {memory.counters.data(), memory.counters.size_bytes()});
    detail::launch_stint(queue_, settings, plan, [&body, memory, plan](grid g) { work(g, memory, plan, body); });
    return detail::read_back(queue_, memory.counters.data());
  }

  /// The tasks that a launch has put aside join those that it has not claimed.
  void carry_over(const workspace& space, std::size_t waiting, const detail::task_counters<T>& result) {
    const std::size_t unclaimed = waiting - std::min<std::size_t>(result.claimed, waiting);
    require_room(unclaimed + result.spilled);
    ferry::copy(queue_, space.spill.span().first(result.spilled), backlog_.subspan(unclaimed));
    size_ = unclaimed + result.spilled;
  }

  static std::size_t checked(std::size_t capacity) {
    if (capacity > detail::top_bit) detail::throw_error("a task pool holds at most 2^31 tasks");
    return capacity;
  }

  void require_room(std::size_t count) const {
    if (count > capacity()) detail::throw_error("a task pool overflowed; give it a larger capacity");
  }

  template <class Body> static void work(const grid& g, const view& memory, const detail::stint& plan, Body& body) {
    using action = detail::task_batch::action;
    const auto narrow = [](std::size_t value) { return static_cast<std::uint32_t>(value); };
    const std::uint32_t me = narrow(g.local_id());
    auto* scheduler = detail::group_array<detail::task_scheduler<T>>();
    if (me == 0)
      *scheduler = {.self = narrow(g.group_id()),
                    .groups = narrow(g.group_count()),
                    .width = narrow(g.group_size()),
                    .backlog = narrow(memory.backlog.size()),
                    .steps_left = plan.steps,
                    .ring_size = memory.ring_size,
                    .last_victim = narrow(g.group_id())};
    const context here(memory, scheduler);
    for (;;) {
      if (me == 0) scheduler->next(memory.counters[0], memory.deques, plan);
      g.barrier();
      const detail::task_batch batch = scheduler->batch;
      if (batch.what == action::leave) return;
      detail::maybe<T> task;
      if (me < batch.count) {
        if (batch.what == action::run_backlog)
          task.set(memory.backlog[batch.first + me]);
        else
          task.set(memory.slot(batch.deque, batch.first + me));
      }
      // From here on, spawning may overwrite the slots that were just read.
      g.barrier();
      if (me == 0) scheduler->release(memory.deques);
      if (me < batch.count) {
        if (batch.what == action::spill_own)
          memory.put_aside(task.value);
        else
          body(std::as_const(task.value), here);
      }
      g.barrier();
    }
  }

  queue queue_;
  buffer<T> backlog_;
  std::size_t size_ = 0;
};

} // namespace ferry
