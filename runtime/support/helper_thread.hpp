// The threads that the runtime starts for work of its own.
#pragma once

#include <ferry/runtime/support/basics.hpp>
#include <ferry/runtime/support/report.hpp>

#include <optional>
#include <pthread.h>
// Each file of such a program includes this one, and may have its own use for a name such as `signal`.
#ifndef FERRY_HOST_ONLY
#include <csignal>
#endif

namespace ferry::detail {

/// The program's signals are for its own threads, so this one blocks them. With FERRY_HOST_ONLY it takes them, as the
/// threads of kernels do.
inline std::optional<pthread_t> start_runtime_thread(void* (*run)(void*), void* context) {
#ifndef FERRY_HOST_ONLY
  struct blocked_signals {
    blocked_signals() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~blocked_signals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } const meanwhile;
#endif
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, run, context) != 0) return {};
  return thread;
}

/// For a thread that nobody waits for. Returns whether it runs.
inline bool start_lasting_thread(const char* name, void* (*run)(void*), void* context) {
  const std::optional<pthread_t> thread = start_runtime_thread(run, context);
  if (!thread) return false;
  pthread_setname_np(*thread, name);
  pthread_detach(*thread);
  return true;
}

/// Runs an action in a thread of its own, and waits for it when it goes. The action's errors go to stderr.
class helper_thread : immovable {
public:
  /// The action must outlive this.
  template <class Action> explicit helper_thread(Action& action) {
    const auto run = [](void* given) -> void* {
      or_report([&] { (*static_cast<Action*>(given))(); });
      return nullptr;
    };
    const std::optional<pthread_t> started = start_runtime_thread(run, &action);
    if (!started) raise("cannot start a thread");
    thread_ = *started;
  }
  ~helper_thread() { pthread_join(thread_, nullptr); }

private:
  pthread_t thread_{};
};

} // namespace ferry::detail
