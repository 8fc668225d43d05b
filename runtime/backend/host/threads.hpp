// Runs a kernel on CPU threads. Each item of a group is a real thread, so that debuggers and sanitizers see what the
// program means.
#pragma once

#include <ferry/runtime/backend/backend.hpp>
#include <ferry/runtime/backend/host/item.hpp>
#include <ferry/runtime/support/processors.hpp>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <pthread.h>
#include <unistd.h>

namespace ferry::detail {

inline constexpr std::size_t host_group_limit = 1024;

/// The threads that run one group after another.
struct host_team {
  using array_name = std::pair<const void*, bool>;

  std::mutex mutex;
  std::condition_variable changed;
  std::size_t waiting = 0, finished = 0, barriers = 0, groups = 0;
  std::map<array_name, std::unique_ptr<void, void (*)(void*)>> arrays;
};

struct host_launch {
  const launch_request& request;
  triple shape{1, 1, 1};
  std::size_t items = 1, teams = 1;

  std::atomic<bool> failed{false};
  std::string failure{}; ///< Written by the first to fail.

  void fail(const std::string& message) {
    if (!failed.exchange(true, std::memory_order_relaxed)) failure = message;
  }
  bool has_failed() const { return failed.load(std::memory_order_relaxed); }
};

class host_thread {
public:
  host_thread(host_launch& launch, host_team& team, std::size_t number)
      : launch_(launch), team_(team), number_(number) {}

  void run() {
    const triple &size = launch_.request.size, &shape = launch_.shape;
    const auto rank = static_cast<unsigned>(number_ % launch_.items);
    this_item = {this, {0, 0, 0, size[0], size[1], size[2]}, {}, {}, rank};
    for (std::size_t axis = 0, rest = rank; axis < 3; rest /= shape[axis++]) {
      this_item.local_id[axis] = static_cast<unsigned>(rest % shape[axis]);
      this_item.local_size[axis] = static_cast<unsigned>(shape[axis]);
    }
    // Each team takes one stretch, as a shared counter would order the items and so hide their races.
    const std::size_t total = product(size), team = number_ / launch_.items;
    const auto start_of = [&](std::size_t n) { return total / launch_.teams * n + std::min(n, total % launch_.teams); };
    const std::size_t first = start_of(team);
    std::size_t* id = this_item.launch + launch_origin;
    id[0] = first % size[0];
    id[1] = first / size[0] % size[1];
    id[2] = first / size[0] / size[1];
    for (std::size_t left = start_of(team + 1) - first; left != 0 && !launch_.has_failed(); --left) {
      run_item();
      if (launch_.items > 1) meet(team_.finished, team_.groups);
      for (std::size_t axis = 0; axis < 3 && ++id[axis] == size[axis]; ++axis) id[axis] = 0;
    }
    wake_team();
    this_item = {};
  }

  void barrier() {
    if (launch_.items > 1) meet(team_.waiting, team_.barriers);
    leave_if_failed();
  }

  void leave_if_failed() const {
    if (launch_.has_failed()) raise("another item failed");
  }

  void* array(const void* name, std::size_t size, std::size_t alignment, bool alternates) {
    auto& [copies, is_second] = arrays_[name];
    is_second = alternates && !is_second;
    if (void* known = copies[is_second]) return known;
    const std::lock_guard lock(team_.mutex);
    auto& memory = team_.arrays.try_emplace({name, is_second}, nullptr, std::free).first->second;
    if (!memory) memory.reset(allocate_on_host(size, alignment));
    if (!memory) raise({"out of memory for ", size, " bytes of local memory"});
    return copies[is_second] = memory.get();
  }

  void wake_team() {
    const std::lock_guard lock(team_.mutex);
    team_.changed.notify_all();
  }

private:
  void run_item() {
#ifdef __cpp_exceptions
    try {
      launch_.request.host_entry(const_cast<void*>(launch_.request.closure));
    } catch (const error& problem) {
      fail(problem.what());
    } catch (const std::exception& problem) {
      fail(std::string("threw an exception: ") + problem.what());
    } catch (...) {
      fail("threw an exception");
    }
#else
    launch_.request.host_entry(const_cast<void*>(launch_.request.closure));
#endif
  }

  void fail(const std::string& message) {
    const launch_kind kind = launch_.request.kind;
    triple id{};
    for (std::size_t axis = 0; axis < 3; ++axis)
      id[axis] = kind == launch_kind::items ? this_item.launch[axis] * launch_.shape[axis] + this_item.local_id[axis]
                                            : this_item.launch[axis];
    launch_.fail(join({message, " (", describe_item(kind, id)}));
  }

  /// Waits at a barrier or at the group's end. Items that have finished hold up no barrier.
  void meet(std::size_t& arrivals, const std::size_t& round) {
    std::unique_lock lock(team_.mutex);
    const std::size_t mine = round;
    ++arrivals;
    if (team_.waiting + team_.finished == launch_.items) {
      if (team_.waiting != 0) {
        ++team_.barriers;
        team_.waiting = 0;
      } else {
        ++team_.groups;
        team_.finished = 0;
      }
      team_.changed.notify_all();
    }
    team_.changed.wait(lock, [&] { return round != mine || launch_.has_failed(); });
  }

  host_launch& launch_;
  host_team& team_;
  std::size_t number_;
  std::map<const void*, std::pair<std::array<void*, 2>, bool>> arrays_; ///< What this thread knows of its team's.
};

/// Returns when the kernel is done, and throws if it failed. `kernel` names it.
[[gnu::cold]] inline void run_on_host(const launch_request& request, const std::string& kernel) {
  host_launch launch{request};
  const std::size_t asked = product(request.group);
  if (request.kind == launch_kind::items && asked == 0) raise({kernel, " has groups of no items"});
  if (asked > host_group_limit)
    raise({kernel, " asks for ", asked, " items in each group, but the limit is ", host_group_limit});
  if (request.kind == launch_kind::items) launch.shape = request.group;
  if (request.kind == launch_kind::persistent) launch.shape[0] = std::max<std::size_t>(asked, 1);
  launch.items = product(launch.shape);
  std::size_t total = 0;
  if (__builtin_mul_overflow(request.size[0], request.size[1], &total) ||
      __builtin_mul_overflow(total, request.size[2], &total))
    raise({kernel, " has more than 2^64 items"});
  launch.teams = request.kind == launch_kind::persistent
                     ? total
                     : std::min(total, std::max<std::size_t>(host_threads() / launch.items, 2));

  std::deque<host_team> teams(launch.teams);
  std::deque<host_thread> threads;
  for (std::size_t n = 0; n < launch.teams * launch.items; ++n)
    threads.emplace_back(launch, teams[n / launch.items], n);
  std::vector<pthread_t> started;
  started.reserve(threads.size());
  for (host_thread& next : threads) {
    const auto start = [](void* self) -> void* {
      static_cast<host_thread*>(self)->run();
      return nullptr;
    };
    if (pthread_t id{}; !launch.has_failed() && pthread_create(&id, nullptr, start, &next) == 0) {
      started.push_back(id);
    } else {
      launch.fail(join({"cannot start ", threads.size(), " threads (for the items"}));
      next.wake_team();
    }
  }
  for (const pthread_t id : started) pthread_join(id, nullptr);
  if (launch.has_failed()) raise({launch.failure, " of ", kernel, ", on 'host')"});
}

} // namespace ferry::detail
