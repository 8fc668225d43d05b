// The calls that wait on a word of the program's memory, or make some of it a stack.
#pragma once

#include <ferry/runtime/intercept/operands.hpp>

#include <csignal>
#include <threads.h>
#include <ucontext.h>

namespace ferry::detail {

/// A free mutex is taken without the kernel, and so without a loan. Unlocking needs none either: the kernel looks at
/// the word only if a thread waits, and that thread has one.
inline machine_word on_mutex_lock(hooked_call& call) {
  if (!may_be_protected(call[0])) return call.go_on();
  const int status = pthread_mutex_trylock(call.pointer<pthread_mutex_t>(0));
  return status == EBUSY ? lends(call) : call.answer(status);
}

inline void keep_stack_at_home(const stack_t& stack) {
  keep_bytes_at_home(bytes_to_borrow(address_of(stack.ss_sp), stack.ss_size));
}

inline machine_word on_makecontext(hooked_call& call) {
  keep_stack_at_home(call.pointer<ucontext_t>(0)->uc_stack);
  return keeps(call);
}

inline machine_word on_sigaltstack(hooked_call& call) {
  if (const auto* stack = call.pointer<stack_t>(0); stack && !(stack->ss_flags & SS_DISABLE))
    keep_stack_at_home(*stack);
  return lends(call);
}

/// It is given only the top of the stack.
inline machine_word on_clone(hooked_call& call) {
  if (needs_loan(call[1]) && managed_heap::holds(call[1]))
    keep_bytes_at_home(managed_heap::instance().block_at(call[1]));
  return call.go_on();
}

namespace operands {

inline constexpr operand lock_at_0 = written(fixed(0, sizeof(pthread_rwlock_t)));
inline constexpr operand lock_at_1 = written(fixed(1, sizeof(pthread_mutex_t)));
inline constexpr operand time_at_1 = fixed(1, sizeof(timespec));
inline constexpr operand time_at_2 = fixed(2, sizeof(timespec));
inline constexpr operand time_at_3 = fixed(3, sizeof(timespec));

inline constexpr call_family thread_calls[] = {
    {"pthread_mutex_lock", on_mutex_lock, {lock_at_0}},
    {"pthread_cond_signal pthread_cond_broadcast pthread_cond_destroy pthread_rwlock_rdlock pthread_rwlock_wrlock "
     "pthread_barrier_wait pthread_barrier_destroy pthread_once sem_wait mtx_lock cnd_signal cnd_broadcast "
     "cnd_destroy call_once",
     lends,
     {lock_at_0}},
    {"pthread_mutex_timedlock pthread_rwlock_timedrdlock pthread_rwlock_timedwrlock sem_timedwait mtx_timedlock",
     lends,
     {lock_at_0, time_at_1}},
    {"pthread_mutex_clocklock pthread_rwlock_clockrdlock pthread_rwlock_clockwrlock sem_clockwait",
     lends,
     {lock_at_0, time_at_2}},
    {"pthread_cond_wait cnd_wait", lends, {lock_at_0, lock_at_1}},
    {"pthread_cond_timedwait cnd_timedwait", lends, {lock_at_0, lock_at_1, time_at_2}},
    {"pthread_cond_clockwait", lends, {lock_at_0, lock_at_1, time_at_3}},
    {"pthread_timedjoin_np", lends, {time_at_2}},
    {"pthread_clockjoin_np", lends, {time_at_3}},
    {"pthread_setname_np", lends, {text(1)}},
    {"pthread_getname_np", lends, {written(bytes(1, 2))}},
    {"sched_setaffinity pthread_setaffinity_np", lends, {bytes(2, 1)}},
    {"sched_getaffinity pthread_getaffinity_np", lends, {written(bytes(2, 1))}},

    {"pthread_attr_setstack", keeps, {bytes(1, 2)}},
    {"clone", on_clone},
    {"sigaltstack", on_sigaltstack, {record(0), written(record(1))}},
    // These give a context's signal mask to the kernel, and may return twice or never.
    {"makecontext", on_makecontext, {fixed(0, sizeof(ucontext_t))}},
    {"getcontext setcontext", keeps, {fixed(0, sizeof(ucontext_t))}},
    {"swapcontext", keeps, {fixed(0, sizeof(ucontext_t)), fixed(1, sizeof(ucontext_t))}},
};

} // namespace operands
} // namespace ferry::detail
