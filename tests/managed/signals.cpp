// Faults on managed memory are served in any thread and any handler. All others go where they would have gone.
#include "away.hpp"
#include "plain/module.hpp"
#include "test.hpp"

#include <csetjmp>
#include <latch>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>

// NOLINTNEXTLINE(*-reserved-identifier): the C library's other name for it, which Ferry does not see.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* previous);

namespace {

using bytes = std::vector<unsigned char>;
using signal_action = struct sigaction;

constexpr size_t size = 200'001, page = 4096;

unsigned sum_of(const unsigned char* data) { return std::accumulate(data, data + size, 0U); }

bool is_blocked(int signal) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, signal) == 1;
}

/// What the handlers below have seen.
struct observations {
  const unsigned char* managed = nullptr;
  unsigned sum = 0;
  int calls = 0;
  void* address = nullptr;
  std::uintptr_t frame = 0;
  bool blocked_faults = false, blocked_user_signal = false, blocked_alarm = false;
} seen;
sigjmp_buf way_out;

void observe(int, siginfo_t* info, void*) {
  ++seen.calls;
  seen.address = info->si_addr;
  seen.frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  seen.blocked_faults = is_blocked(SIGSEGV);
  seen.blocked_user_signal = is_blocked(SIGUSR1);
  seen.blocked_alarm = is_blocked(SIGALRM);
  if (seen.managed) seen.sum = sum_of(seen.managed);
}

void observe_and_leave(int signal, siginfo_t* info, void* context) {
  observe(signal, info, context);
  siglongjmp(way_out, 1);
}

void count_and_leave(int) {
  ++seen.calls;
  siglongjmp(way_out, 1);
}

signal_action action_of(void (*handler)(int, siginfo_t*, void*), unsigned flags = 0) {
  signal_action action{};
  action.sa_sigaction = handler;
  action.sa_flags = static_cast<int>(SA_SIGINFO | flags);
  return action;
}

void install(int signal, const signal_action& action) { REQUIRE(sigaction(signal, &action, nullptr) == 0); }

signal_action installed() {
  signal_action action{};
  sigaction(SIGSEGV, nullptr, &action);
  return action;
}

/// Returns whether a handler left by `way_out`.
bool write_faults(void* address) {
  if (sigsetjmp(way_out, 1) != 0) return true;
  *static_cast<volatile char*>(address) = 1;
  return false;
}

/// The signal that ends a child which does this, or 0.
int fatal_signal_of(auto action) {
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    action();
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

/// Each test starts with `data` on the device, and leaves the handler as it found it.
struct faulting {
  bytes data = sample_values<unsigned char>(size);
  const unsigned sum = sum_of(data.data());
  void* const forbidden = mmap(nullptr, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal_action before;

  faulting() {
    seen = {};
    away(data);
    before = installed();
  }
  ~faulting() {
    sigaction(SIGSEGV, &before, nullptr);
    munmap(forbidden, page);
  }
};

[[gnu::noinline]] int overflow_stack(int depth) {
  volatile char room[1024];
  room[0] = static_cast<char>(depth);
  return depth < 0 ? 0 : overflow_stack(depth + 1) + room[0];
}

} // namespace

TEST_CASE_METHOD(faulting, "a fault keeps errno") {
  const volatile unsigned char* start = data.data();
  errno = EDOM;
  const unsigned char first = *start;
  const int kept = *static_cast<volatile int*>(&errno);
  REQUIRE(kept == EDOM);
  REQUIRE(first == sample_values<unsigned char>(size)[0]);
}

TEST_CASE_METHOD(faulting, "many threads touch one page at once") {
  constexpr int thread_count = 8;
  for (int round = 1; round <= 10; ++round) {
    const bytes expected = data;
    unsigned char* start = away(data);
    std::latch ready(thread_count);
    std::atomic<int> right{0};
    std::vector<std::thread> threads;
    threads.reserve(thread_count);
    for (int t = 0; t < thread_count; ++t)
      threads.emplace_back([&, t] {
        ready.arrive_and_wait();
        if (t % 2 == 0) ++start[t];
        right += std::equal(start + thread_count, start + size, expected.begin() + thread_count);
      });
    for (std::thread& one : threads) one.join();
    REQUIRE(right == thread_count);
    for (int t = 0; t < thread_count; ++t) REQUIRE(data[t] == static_cast<unsigned char>(expected[t] + (t % 2 == 0)));
  }
}

TEST_CASE_METHOD(faulting, "a thread that blocks all signals may touch managed memory") {
  SECTION("by its own mask, which it reads back") {
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    const unsigned found = sum_of(data.data());
    const bool seemed_blocked = is_blocked(SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
    REQUIRE(found == sum);
    REQUIRE(seemed_blocked);
    REQUIRE_FALSE(is_blocked(SIGSEGV));
  }
  SECTION("in a library") { REQUIRE(plain_sum(data.data(), size) == sum); }
  SECTION("in the handler of another signal") {
    signal_action action = action_of(observe, SA_RESETHAND);
    sigfillset(&action.sa_mask);
    install(SIGUSR1, action);
    seen.managed = data.data();
    REQUIRE(raise(SIGUSR1) == 0);
    REQUIRE(seen.sum == sum);
    REQUIRE(seen.blocked_faults);
  }
  SECTION("in a handler that ends sigsuspend") {
    install(SIGUSR1, action_of(observe, SA_RESETHAND));
    seen.managed = data.data();
    sigset_t all, others, earlier;
    sigfillset(&all);
    others = all;
    sigdelset(&others, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    raise(SIGUSR1);
    sigsuspend(&others);
    pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
    REQUIRE(seen.sum == sum);
  }
}

TEST_CASE_METHOD(faulting, "the program's handler gets its own faults, and only those") {
  signal_action action = action_of(observe_and_leave);
  sigaddset(&action.sa_mask, SIGUSR1);
  SECTION("installed after Ferry's") { install(SIGSEGV, action); }
  SECTION("installed before Ferry's") {
    // A fork brings all memory home, as it is before Ferry has a handler.
    REQUIRE(fatal_signal_of([] {}) == 0);
    REQUIRE(__sigaction(SIGSEGV, &action, nullptr) == 0);
    away(data);
  }
  REQUIRE(installed().sa_sigaction == observe_and_leave);
  REQUIRE(sum_of(data.data()) == sum);
  REQUIRE(seen.calls == 0);

  for (int time = 1; time <= 2; ++time) {
    seen.managed = away(data);
    seen.sum = 0;
    REQUIRE(write_faults(forbidden));
    REQUIRE(seen.calls == time);
    REQUIRE(seen.sum == sum);
  }
  REQUIRE(seen.address == forbidden);
  REQUIRE(seen.blocked_faults);
  REQUIRE(seen.blocked_user_signal);
  REQUIRE_FALSE(seen.blocked_alarm);
}

TEST_CASE_METHOD(faulting, "the program's handler keeps its flags") {
  SECTION("SA_NODEFER and SA_RESETHAND") {
    install(SIGSEGV, action_of(observe_and_leave, SA_NODEFER | SA_RESETHAND));
    REQUIRE(write_faults(forbidden));
    REQUIRE_FALSE(seen.blocked_faults);
    REQUIRE(installed().sa_handler == SIG_DFL);
  }
  SECTION("those of signal") {
    std::signal(SIGSEGV, count_and_leave);
    REQUIRE(write_faults(forbidden));
    REQUIRE(std::signal(SIGSEGV, SIG_DFL) == count_and_leave);
  }
  SECTION("a signal that was sent") {
    install(SIGSEGV, action_of(observe));
    REQUIRE(raise(SIGSEGV) == 0);
    std::signal(SIGSEGV, SIG_IGN);
    REQUIRE(raise(SIGSEGV) == 0);
  }
  SECTION("SA_ONSTACK, with a stack in the heap") {
    install(SIGSEGV, action_of(observe_and_leave, SA_ONSTACK));
    bytes room(size);
    std::thread([&] {
      const stack_t stack{room.data(), 0, room.size()};
      sigaltstack(&stack, nullptr);
      flip_on_device(room.data(), room.size(), 1);
      if (sigsetjmp(way_out, 1) == 0) overflow_stack(0);
    }).join();
    REQUIRE(seen.frame - reinterpret_cast<std::uintptr_t>(room.data()) < size);
  }
  REQUIRE(seen.calls == 1);
  REQUIRE(sum_of(data.data()) == sum);
}

TEST_CASE_METHOD(faulting, "a library that is loaded later may put its handler in front") {
  install(SIGSEGV, action_of(observe_and_leave));
  const plain_module module;
  volatile int count = 0;
  module.find<decltype(plain_count_faults)>("plain_count_faults")(&count);
  REQUIRE(sum_of(away(data)) == sum);
  REQUIRE(count == 0);
  REQUIRE(write_faults(forbidden));
  REQUIRE(count == 1);
  REQUIRE(seen.calls == 1);
}

TEST_CASE_METHOD(faulting, "the program's own guard page in a block stays one") {
  install(SIGSEGV, action_of(observe_and_leave));
  const std::unique_ptr<void, void (*)(void*)> block(std::aligned_alloc(page, 64 * page), std::free);
  auto* guard = static_cast<char*>(block.get());
  char* rest = guard + 32 * page;
  std::fill_n(guard, 64 * page, 1);
  send_away(guard, 64 * page);
  REQUIRE(mprotect(guard, page, PROT_NONE) == 0);
  send_away(rest, 32 * page);
  REQUIRE(write_faults(guard));
  REQUIRE(seen.address == guard);
  REQUIRE_FALSE(write_faults(guard + page));
  REQUIRE_FALSE(write_faults(rest));
  REQUIRE(mprotect(guard, page, PROT_READ | PROT_WRITE) == 0);
  REQUIRE(std::count(guard, guard + 64 * page, 1) == 64 * page);
}

TEST_CASE_METHOD(faulting, "a wild access still ends the process") {
  const auto write_wildly = [&] { write_faults(forbidden); };
  std::signal(SIGSEGV, SIG_DFL);
  REQUIRE(fatal_signal_of([&] { write_faults(data.data()); }) == 0);
  REQUIRE(fatal_signal_of(write_wildly) == SIGSEGV);
  REQUIRE(fatal_signal_of([] { raise(SIGSEGV); }) == SIGSEGV);
  REQUIRE(fatal_signal_of([&] { reinterpret_cast<void (*)()>(data.data())(); }) == SIGSEGV);

  std::signal(SIGSEGV, SIG_IGN);
  REQUIRE(fatal_signal_of(write_wildly) == SIGSEGV);

  // Also in the program's handler, and where the signal is blocked.
  install(SIGSEGV, action_of(observe_and_leave));
  REQUIRE(fatal_signal_of(write_wildly) == 0);
  REQUIRE(fatal_signal_of([&] {
            seen.managed = static_cast<unsigned char*>(forbidden);
            write_wildly();
          }) == SIGSEGV);
  const auto write_with_mask = [&](int open_signal) {
    sigset_t mask;
    sigfillset(&mask);
    sigdelset(&mask, open_signal);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    write_wildly();
  };
  REQUIRE(fatal_signal_of([&] { write_with_mask(SIGUSR1); }) == SIGSEGV);
  REQUIRE(fatal_signal_of([&] { write_with_mask(SIGSEGV); }) == 0);
}

TEST_CASE_METHOD(faulting, "a stack may lie in a block that kernels use") {
  // The stack is the block's end, and kernels write its start. The two share a chunk.
  constexpr size_t stack_size = 60 * page, written = 4 * page;
  bytes block(written + stack_size);
  away(block);
  seen.managed = data.data();

  SECTION("a coroutine's") {
    static ucontext_t* caller = nullptr;
    static ucontext_t* coroutine = nullptr;
    const auto contexts = std::make_unique<ucontext_t[]>(2);
    caller = &contexts[0];
    coroutine = &contexts[1];
    REQUIRE(getcontext(coroutine) == 0);
    coroutine->uc_stack = {block.data() + written, 0, stack_size};
    coroutine->uc_link = caller;
    const auto body = [] {
      volatile unsigned first = sum_of(seen.managed);
      swapcontext(coroutine, caller);
      seen.sum = first == sum_of(seen.managed) ? first : 0;
    };
    makecontext(coroutine, body, 0);
    REQUIRE(swapcontext(caller, coroutine) == 0);
    away(data);
    rewrite_on_device(block.data(), block.size());
    rewrite_on_device(contexts.get(), 2 * sizeof(ucontext_t));
    REQUIRE(swapcontext(caller, coroutine) == 0);
  }
  SECTION("a thread's") {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstack(&attributes, block.data() + written, stack_size) == 0);
    std::latch launched(1);
    const auto body = [](void* latch) -> void* {
      static_cast<std::latch*>(latch)->wait();
      seen.sum = sum_of(seen.managed);
      return nullptr;
    };
    pthread_t thread{};
    REQUIRE(pthread_create(&thread, &attributes, body, &launched) == 0);
    flip_on_device(block.data(), written + 1, 0);
    const bool was_protected = is_unreadable(block.data() + written);
    launched.count_down();
    REQUIRE(pthread_join(thread, nullptr) == 0);
    pthread_attr_destroy(&attributes);
    REQUIRE_FALSE(was_protected);
  }
  REQUIRE(seen.sum == sum);
}
