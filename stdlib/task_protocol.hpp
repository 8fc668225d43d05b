// How the groups of a task pool find work. Only one item of each group takes part, so none waits for its own group.
// tests/models/task_pool.pml is a model of this file.
#pragma once

#include <ferry/stdlib/stint.hpp>

#include <algorithm>
#include <atomic>
#include <span>

namespace ferry::detail {

/// Belongs to one launch, and starts as zeros.
template <class Task> struct task_counters {
  alignas(128) std::uint32_t claimed; ///< Of the backlog. It may run past the end.
  alignas(128) std::uint32_t spilled; ///< Tasks left for the next launch.
  alignas(128) std::uint32_t stop;    ///< Set when the time slice is over, or the pool has overflowed.
  std::uint32_t idle;                 ///< Groups that have no tasks, or have left. All of them at once means the end.
  alignas(128) std::uint32_t steals;
};

/// A group's ring of tasks. The owner works at the top and thieves at the bottom. Both ends move only under the lock.
template <class Task> struct task_deque {
  alignas(128) std::uint32_t lock;
  std::uint32_t bottom, top;
};

/// What a group does next, one task for each item.
struct task_batch {
  enum class action : std::uint32_t { run_backlog, run_own, run_stolen, spill_own, leave };
  action what;
  std::uint32_t deque, first, count;
};

/// One group's scheduler, in memory that its items share.
template <class Task> struct task_scheduler {
  using action = task_batch::action;

  std::uint32_t self, groups, width;
  std::uint32_t backlog; ///< The tasks that the launch began with; 0 once they are known to be gone.
  std::uint32_t steps_left;
  std::uint32_t ring_size;
  // A batch may fill `room` slots from `top` on. Thieves see them only when `next` raises the deque's top.
  std::uint32_t top = 0, room = 0, spawned = 0;
  std::uint32_t last_victim = 0;
  task_batch batch{};

  /// After `run_stolen`, the victim stays locked until `release`, so that it cannot reuse slots still being read.
  void next(task_counters<Task>& counters, std::span<task_deque<Task>> deques, const stint& plan) {
    // The first step is always taken, so that no stream of signals can keep the pool from its end.
    const bool is_dismissed = steps_left != plan.steps && plan.dismisses(self);
    const std::atomic_ref stop(counters.stop);
    if (steps_left == 0)
      stop.store(1, relaxed);
    else
      --steps_left;
    const bool stopping = is_dismissed || stop.load(relaxed) != 0;

    const std::uint32_t count = pop(deques[self]);
    if (count != 0) {
      batch = {stopping ? action::spill_own : action::run_own, self, top, count};
      return;
    }
    if (!stopping && claim(counters)) return;
    // A group that leaves stays idle for good, so those that go on still find their end.
    std::atomic_ref(counters.idle).fetch_add(1, relaxed);
    if (stopping || !steal(counters, deques, plan)) batch = {action::leave, self, 0, 0};
  }

  void release(std::span<task_deque<Task>> deques) const {
    if (batch.what == action::run_stolen) unlock(deques[batch.deque]);
  }

private:
  static constexpr std::memory_order relaxed = std::memory_order_relaxed;

  static bool try_lock(task_deque<Task>& deque) {
    return std::atomic_ref(deque.lock).exchange(1, std::memory_order_acquire) == 0;
  }
  static void unlock(task_deque<Task>& deque) { std::atomic_ref(deque.lock).store(0, std::memory_order_release); }

  /// Publishes what the last batch spawned, and takes the newest tasks back.
  std::uint32_t pop(task_deque<Task>& own) {
    while (!try_lock(own)) ferry_device_leave_if_failed();
    const std::uint32_t bottom = std::atomic_ref(own.bottom).load(relaxed);
    top += std::min(spawned, room);
    const std::uint32_t count = std::min(top - bottom, width);
    top -= count;
    std::atomic_ref(own.top).store(top, relaxed);
    unlock(own);
    room = ring_size - (top - bottom);
    spawned = 0;
    return count;
  }

  /// The backlog is a stack. Taking its newest tasks first keeps a tree of tasks from widening at every yield.
  bool claim(task_counters<Task>& counters) {
    if (backlog == 0) return false;
    const std::uint32_t share = std::min((backlog - 1) / groups + 1, width);
    const std::uint32_t before = std::atomic_ref(counters.claimed).fetch_add(share, relaxed);
    if (before >= backlog) {
      backlog = 0;
      return false;
    }
    const std::uint32_t count = std::min(share, backlog - before);
    batch = {action::run_backlog, self, backlog - before - count, count};
    return true;
  }

  /// Looks round the other groups until one has tasks to spare, or none ever will. The group counts as idle.
  bool steal(task_counters<Task>& counters, std::span<task_deque<Task>> deques, const stint& plan) {
    const std::atomic_ref idle(counters.idle);
    while (idle.load(relaxed) != groups && std::atomic_ref(counters.stop).load(relaxed) == 0 && !plan.dismisses(self)) {
      ferry_device_leave_if_failed();
      const std::uint32_t victim = (last_victim + 1) % groups;
      last_victim = victim;
      task_deque<Task>& other = deques[victim];
      const std::atomic_ref its_bottom(other.bottom), its_top(other.top);
      if (its_bottom.load(relaxed) == its_top.load(relaxed) || !try_lock(other)) continue;
      const std::uint32_t first = its_bottom.load(relaxed);
      const std::uint32_t count = std::min((its_top.load(relaxed) - first + 1) / 2, width);
      if (count == 0) {
        unlock(other);
        continue;
      }
      // The victim cannot become idle without this lock, so `idle` never reaches `groups` while tasks remain.
      idle.fetch_sub(1, relaxed);
      its_bottom.store(first + count, relaxed);
      std::atomic_ref(counters.steals).fetch_add(1, relaxed);
      batch = {action::run_stolen, victim, first, count};
      return true;
    }
    return false;
  }
};

} // namespace ferry::detail
