#pragma once

#include <ferry/runtime/support/basics.hpp>
#include <ferry/runtime/support/report.hpp>

#include <csignal>
#include <pthread.h>

namespace ferry::detail {

/// Runs an action in a thread of its own, and waits for it when it goes. The action's errors go to stderr.
class helper_thread : immovable {
public:
  /// The action must outlive this.
  template <class Action> explicit helper_thread(Action& action) {
    const auto run = [](void* given) -> void* {
      or_report([&] { (*static_cast<Action*>(given))(); });
      return nullptr;
    };
    // The program's signals are for its own threads.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int status = pthread_create(&thread_, nullptr, run, &action);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (status != 0) raise("cannot start a thread");
  }
  ~helper_thread() { pthread_join(thread_, nullptr); }

private:
  pthread_t thread_{};
};

} // namespace ferry::detail
