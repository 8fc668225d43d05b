// How any thread, even in a signal handler, asks the service thread to bring memory home.
#pragma once

#include <ferry/runtime/heap/owners.hpp>
#include <ferry/runtime/protection/chunks.hpp>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace ferry::detail {

/// A set of signals, as the kernel has it.
using signal_bits = std::uint64_t;
inline constexpr signal_bits all_signals = ~signal_bits{0};
constexpr signal_bits bit_of(int signal) { return signal_bits{1} << (signal - 1); }

/// Sets this thread's mask, which no hook alters on the way. Returns the previous one.
inline signal_bits exchange_signal_mask(signal_bits mask) {
  signal_bits previous = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &previous, sizeof mask);
  return previous;
}

/// It lies on the stack of the thread that waits for it.
struct home_request {
  interval bytes;     ///< Empty for all that is away.
  chunk_state wanted; ///< `open` or `read_only`.
  bool is_fault = false;
  std::span<void* const> callers{}; ///< For the trace: the code that touched the memory, from the innermost.
  home_request* next = nullptr;
  sem_t done{};
};

class request_line {
public:
  void open() {
    sem_init(&waiting_, 0, 0);
    cpu_set_t cores;
    has_spare_cores_ = sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 2;
  }

  /// Returns when the request has been served.
  void submit(home_request& request) {
    const int saved_errno = errno;
    // Neither a handler's `longjmp` nor cancellation may take away the frame that has the request.
    const signal_bits mask = exchange_signal_mask(all_signals);
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    sem_init(&request.done, 0, 0);
    request.next = latest_.load();
    while (!latest_.compare_exchange_weak(request.next, &request)) {
    }
    sem_post(&waiting_);
    await(request.done);
    pthread_setcancelstate(cancellation, nullptr);
    exchange_signal_mask(mask);
    errno = saved_errno;
  }

  /// For the service thread: waits for requests, calls `serve` with each, and lets their threads go on.
  void serve_next(auto serve) {
    await(waiting_);
    for (home_request* request = latest_.exchange(nullptr); request;) {
      home_request* const following = request->next;
      serve(*request);
      sem_post(&request->done);
      request = following;
    }
  }

private:
  /// To wake a thread takes as long as to fetch a chunk, so each side looks for the other for a moment before it
  /// sleeps.
  void await(sem_t& semaphore) const {
    // A clock that the program reads waits for its kernels, but this one must not.
    const runtime_scope own_clock;
    using clock = std::chrono::steady_clock;
    constexpr std::chrono::microseconds moment{400};
    for (const auto end = clock::now() + moment; has_spare_cores_ && clock::now() < end;)
      if (sem_trywait(&semaphore) == 0) return;
    while (sem_wait(&semaphore) != 0) assert(errno == EINTR);
  }

  std::atomic<home_request*> latest_{nullptr};
  sem_t waiting_{};
  bool has_spare_cores_ = false;
};

FERRY_DETAIL_SHARED inline request_line home_requests;
/// Counts the changes of protection.
FERRY_DETAIL_SHARED inline std::atomic<std::uint64_t> protection_edition{0};
/// Set while faults should say which code made them.
FERRY_DETAIL_SHARED inline std::atomic<bool> faults_name_callers{false};
/// Set when a chunk is first protected. From then on there is a service thread.
FERRY_DETAIL_SHARED inline std::atomic<bool> protection_has_begun{false};

} // namespace ferry::detail
