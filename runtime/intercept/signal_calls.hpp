// The calls by which a program could displace Ferry's handler of SIGSEGV, or block that signal.
#pragma once

#include <ferry/runtime/intercept/faults.hpp>
#include <ferry/runtime/intercept/operands.hpp>

#include <poll.h>
#include <sys/epoll.h>

namespace ferry::detail {

inline void unblock_faults_in(sigset_t& mask) { set_bits(mask, with_faults_unblocked(bits_of(mask))); }

/// A mask must be translated only once, so a hook leaves that to any copy of Ferry that comes after it.
inline bool is_last_hook(const hooked_call& call) { return !hook_at(call.entered().target); }

/// Replaces an argument that is a mask, or null, by a copy that leaves SIGSEGV alone.
class harmless_mask : immovable {
public:
  harmless_mask(hooked_call& call, std::size_t argument) {
    const auto* given = call.pointer<const sigset_t>(argument);
    if (!given || !is_last_hook(call)) return;
    set_bits(copy_, bits_of(*given));
    unblock_faults_in(copy_);
    call.replace(argument, &copy_);
  }

private:
  sigset_t copy_{};
};

inline machine_word on_sigprocmask(hooked_call& call) {
  const harmless_mask mask(call, 1);
  auto* wants_previous = call.pointer<sigset_t>(2);
  sigset_t previous{};
  call.replace(2, &previous);
  const machine_word result = call.call_target();
  if (wants_previous && static_cast<int>(result) == 0) set_bits(*wants_previous, as_program_sees(bits_of(previous)));
  return call.answer(result);
}

/// For other calls that take a mask.
template <std::size_t Argument> machine_word lends_with_mask(hooked_call& call) {
  const harmless_mask mask(call, Argument);
  return lends(call) == 0 ? 0 : call.answer(call.call_target());
}

/// A handler of SIGSEGV gets its hook even while nothing is protected: only the hook knows when it counts as blocked.
inline machine_word on_sigaction(hooked_call& call) {
  const bool is_for_faults = call.integer(0) == SIGSEGV;
  signal_action action{};
  if (const auto* given = call.pointer<const signal_action>(1)) {
    action = is_for_faults ? with_fault_hook(*given) : *given;
    if (!is_for_faults && is_last_hook(call)) unblock_faults_in(action.sa_mask);
    call.replace(1, &action);
  }
  const machine_word result = call.call_target();
  if (auto* previous = call.pointer<signal_action>(2); previous && static_cast<int>(result) == 0) {
    if (is_for_faults)
      *previous = without_fault_hooks(*previous);
    else
      set_bits(previous->sa_mask, as_program_sees(bits_of(previous->sa_mask)));
  }
  return call.answer(result);
}

/// For `signal` and its like, which differ in the flags that they stand for.
template <unsigned Flags> machine_word on_signal(hooked_call& call) {
  const bool is_valid = call[1] != address_of_function(SIG_ERR);
  if (call.integer(0) != SIGSEGV || !is_valid) return call.go_on();
  signal_action action{}, previous{};
  action.sa_handler = __builtin_bit_cast(sighandler_t, call[1]);
  action.sa_flags = static_cast<int>(Flags);
  action = with_fault_hook(action);
  // Not `__sigaction`: other copies of Ferry add their hooks on the way.
  if (sigaction(SIGSEGV, &action, &previous) != 0) return call.answer(address_of_function(SIG_ERR));
  return call.answer(handler_of(without_fault_hooks(previous)));
}

/// Corrects what was set where no hook saw it: this thread's mask, and the masks of handlers.
inline void unblock_faults() {
  const signal_bits mask = exchange_signal_mask(all_signals);
  exchange_signal_mask(mask & bit_of(SIGSEGV) ? with_faults_unblocked(mask) : mask);
  for (int number = 1; number < NSIG; ++number) {
    signal_action action{};
    if (number == SIGSEGV || __sigaction(number, nullptr, &action) != 0) continue;
    if (!(bits_of(action.sa_mask) & bit_of(SIGSEGV))) continue;
    unblock_faults_in(action.sa_mask);
    __sigaction(number, &action, nullptr);
  }
}

namespace operands {

inline constexpr call_family signal_calls[] = {
    {"sigaction", on_sigaction},
    {"signal bsd_signal ssignal", on_signal<SA_RESTART>},
    {"sysv_signal __sysv_signal", on_signal<SA_RESETHAND | SA_NODEFER>},
    {"sigprocmask pthread_sigmask", on_sigprocmask},
    {"sigsuspend", lends_with_mask<0>},
    {"pthread_attr_setsigmask_np", lends_with_mask<1>},
    {"ppoll __ppoll_chk", lends_with_mask<3>, {written(array(0, 1, sizeof(pollfd)))}},
    {"pselect", lends_with_mask<5>, {written(record(1)), written(record(2)), written(record(3))}},
    {"epoll_pwait", lends_with_mask<4>, {written(array(1, 2, sizeof(epoll_event)))}},
    {"epoll_pwait2", lends_with_mask<4>, {written(array(1, 2, sizeof(epoll_event))), record(3)}},
    {"sigpending", lends, {written(record(0))}},
    {"sigwait sigwaitinfo", lends, {record(0), written(record(1))}},
    {"sigtimedwait", lends, {record(0), written(record(1)), record(2)}},
    {"signalfd", lends, {record(1)}},
};

} // namespace operands
} // namespace ferry::detail
