// The handler of SIGSEGV. It is a hook whose target is the program's own handler, and whose details are that handler's
// flags and mask. So the kernel's one record holds both handlers, and changes atomically, even in a child of `vfork`.
#pragma once

#include <ferry/runtime/intercept/hooks.hpp>
#include <ferry/runtime/protection/loans.hpp>

#include <csignal>
#include <ucontext.h>

// NOLINTNEXTLINE(*-reserved-identifier): the C library's other name for it, which nothing intercepts.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* previous);

namespace ferry::detail {

using signal_action = struct sigaction;

/// A fault ends the process if SIGSEGV is blocked, so it never is. This signal, which Linux does not use, is blocked in
/// its place: it is then inherited, saved and restored just as SIGSEGV would have been.
inline constexpr int stand_in_signal = SIGSTKFLT;

/// The mask for the system, from the program's.
inline signal_bits with_faults_unblocked(signal_bits mask) {
  const signal_bits others = mask & ~(bit_of(SIGSEGV) | bit_of(stand_in_signal));
  return mask & bit_of(SIGSEGV) ? others | bit_of(stand_in_signal) : others;
}

/// The mask for the program, from the system's.
inline signal_bits as_program_sees(signal_bits mask) {
  return mask & bit_of(stand_in_signal) ? mask | bit_of(SIGSEGV) : mask;
}

inline signal_bits bits_of(const sigset_t& set) { return set.__val[0]; }
inline void set_bits(sigset_t& set, signal_bits bits) { set.__val[0] = bits; }

inline machine_word handler_of(const signal_action& action) { return address_of_function(action.sa_handler); }

/// The action that the program believes to be installed.
inline signal_action without_fault_hooks(signal_action action) {
  while (const hook* link = hook_at(handler_of(action))) {
    action.sa_handler = __builtin_bit_cast(sighandler_t, link->target);
    action.sa_flags = static_cast<int>(link->details[0]);
    set_bits(action.sa_mask, link->details[1]);
  }
  return action;
}

inline machine_word on_fault(hooked_call& call);

/// The action that serves Ferry's faults, and passes the others on to `action`.
inline signal_action with_fault_hook(const signal_action& action) {
  const hook_pool pool = hook_pool::instance();
  const machine_word handler = handler_of(action);
  const machine_word entry = pool.is_reached_from(handler)
                                 ? handler
                                 : pool.entry_for(on_fault, handler, action.sa_flags, bits_of(action.sa_mask));
  if (!hook_at(entry)) return action;
  signal_action hooked{};
  hooked.sa_handler = __builtin_bit_cast(sighandler_t, entry);
  hooked.sa_flags = SA_SIGINFO | (action.sa_flags & (SA_ONSTACK | SA_RESTART));
  sigfillset(&hooked.sa_mask);
  return hooked;
}

/// One delivery of SIGSEGV. All signals are blocked until it is passed on.
class fault {
public:
  explicit fault(const hooked_call& call)
      : program_(call.entered()), info_(*call.pointer<siginfo_t>(1)), context_(*call.pointer<ucontext_t>(2)) {}

  /// Returns whether to try the access again.
  bool serve() const {
#ifdef __aarch64__
    // The context need not say what the access was. A write to a chunk that is away then faults twice.
    const std::uintptr_t address = address_of(info_.si_addr), instruction = context_.uc_mcontext.pc;
    if (was_sent() || info_.si_code == SI_KERNEL || address == instruction) return false;
    return serve_fault(address, is_away(interval::at(address, 1)) ? loan_kind::read : loan_kind::write,
                       as_pointer(instruction));
#else
    constexpr greg_t write_bit = 1 << 1, instruction_fetch_bit = 1 << 4;
    const greg_t cause = context_.uc_mcontext.gregs[REG_ERR];
    if (was_sent() || info_.si_code == SI_KERNEL || cause & instruction_fetch_bit) return false;
    return serve_fault(address_of(info_.si_addr), cause & write_bit ? loan_kind::write : loan_kind::read,
                       as_pointer(context_.uc_mcontext.gregs[REG_RIP]));
#endif
  }

  /// Does what the kernel would have done. Returns the handler to go on to, or 0.
  machine_word pass_on() const {
    const machine_word handler = program_.target;
    if (hook_at(handler)) return handler; // Another copy of Ferry has yet to look at it.
    const bool is_ignored = handler == address_of_function(SIG_IGN);
    if (is_ignored && was_sent()) return 0;
    const bool is_blocked = bits_of(context_.uc_sigmask) & bit_of(stand_in_signal);
    if (is_ignored || handler == address_of_function(SIG_DFL) || (is_blocked && !was_sent())) {
      die_on_return();
      return 0;
    }
    const machine_word flags = program_.details[0];
    if (flags & SA_RESETHAND) {
      const signal_action by_default = with_fault_hook({});
      __sigaction(SIGSEGV, &by_default, nullptr);
    }
    const signal_bits added = program_.details[1] | (flags & SA_NODEFER ? 0 : bit_of(SIGSEGV));
    exchange_signal_mask(bits_of(context_.uc_sigmask) | with_faults_unblocked(added));
    return handler;
  }

private:
  bool was_sent() const { return info_.si_code <= 0; }

  /// The instruction runs again, so that a core dump or a debugger shows it.
  void die_on_return() const {
    const signal_action by_default{};
    __sigaction(SIGSEGV, &by_default, nullptr);
    if (was_sent()) std::raise(SIGSEGV);
  }

  const hook& program_;
  const siginfo_t& info_;
  const ucontext_t& context_;
};

inline machine_word on_fault(hooked_call& call) {
  const int saved_errno = errno;
  const fault delivered(call);
  const machine_word next = delivered.serve() ? 0 : delivered.pass_on();
  errno = saved_errno;
  return next;
}

/// Puts Ferry's handler of SIGSEGV in front of whichever is installed, unless it is there. That costs a system call.
inline void claim_faults() {
  const hook_pool pool = hook_pool::instance();
  signal_action installed{};
  if (__sigaction(SIGSEGV, nullptr, &installed) != 0 || pool.is_reached_from(handler_of(installed))) return;
  const signal_action hooked = with_fault_hook(installed);
  __sigaction(SIGSEGV, &hooked, nullptr);
}

} // namespace ferry::detail
