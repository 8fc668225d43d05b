// The calls of the C library that give the program's memory to the kernel.
#pragma once

#include <ferry/runtime/heap/pages.hpp>
#include <ferry/runtime/intercept/imports.hpp>
#include <ferry/runtime/intercept/operands.hpp>

#include <aio.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

namespace ferry::detail {

/// Each one defines the function by which the loader asks for its others.
inline bool is_in_opencl_driver(void* code) {
  Dl_info module{};
  void* const scope = dladdr(code, &module) != 0 ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!scope) return false;
  void* const entry = dlsym(scope, "clGetExtensionFunctionAddress");
  dlclose(scope);
  return entry && are_in_one_module(entry, code);
}

/// A driver may load a kernel's code in a thread of its own, as PoCL does. To bring memory home would wait for that
/// very thread, and what a driver loads is given no protectable address.
[[gnu::cold]] inline bool is_called_by_driver() {
  const errno_keeper keeper;
  const runtime_scope own_allocations;
  constexpr int most_frames = 16;
  void* frames[most_frames];
  return std::any_of(frames, frames + backtrace(frames, most_frames), is_in_opencl_driver);
}

inline void prepare_for_new_module() {
  if (runtime_depth == 0 && protection_has_begun && !is_called_by_driver()) bring_all_home();
}

/// The new module has no hooks until the next launch, so nothing may be protected until then. The loader takes the
/// search path from its caller, which is why this cannot wait for the module and patch it.
inline machine_word on_dlopen(hooked_call& call) {
  if (call[0] != 0 && !(call.integer(1) & RTLD_NOLOAD)) prepare_for_new_module();
  return call.go_on();
}

inline machine_word on_dlmopen(hooked_call& call) {
  prepare_for_new_module();
  return call.go_on();
}

/// For most commands the third argument is a number, or is absent.
inline machine_word on_fcntl(hooked_call& call) {
  switch (call.integer(1)) {
  case F_GETLK:
  case F_SETLK:
  case F_SETLKW:
  case F_OFD_GETLK:
  case F_OFD_SETLK:
  case F_OFD_SETLKW:
  case F_GETOWN_EX:
  case F_SETOWN_EX: return lends(call);
  default: return call.go_on();
  }
}

/// Ferry must leave alone the pages that the program has given a protection of its own.
inline machine_word on_mprotect(hooked_call& call) {
  return call.integer(2) == (PROT_READ | PROT_WRITE) ? lends(call) : keeps(call);
}

/// Advice that changes the bytes is a write. Other advice holds whatever the protection.
inline machine_word on_madvise(hooked_call& call) {
  const int advice = call.integer(2);
  return advice == MADV_DONTNEED || advice == MADV_FREE ? lends(call) : call.go_on();
}

/// The C library serves these requests on threads that block all signals.
inline void keep_request_at_home(const aiocb* request) {
  if (!request) return;
  keep_bytes_at_home(bytes_to_borrow(address_of(request), sizeof *request));
  keep_bytes_at_home(bytes_to_borrow(address_of(request->aio_buf), request->aio_nbytes));
}

inline machine_word on_aio(hooked_call& call) {
  keep_request_at_home(call.pointer<aiocb>(0));
  return call.go_on();
}

inline machine_word on_lio_listio(hooked_call& call) {
  for (int i = 0; i < call.integer(2); ++i) keep_request_at_home(call.pointer<aiocb*>(1)[i]);
  return call.go_on();
}

/// The arguments from the second on are texts, up to a null pointer. `execle` has the environment after that.
template <bool HasEnvironment> machine_word on_execl(hooked_call& call) {
  // There is no knowing how many arguments to pass on, so the call cannot be made from here.
  const auto keep_text = [](const char* text) {
    if (needs_loan(address_of(text))) keep_bytes_at_home(interval::of({text, std::strlen(text) + 1}));
  };
  std::size_t next = 0;
  for (; call[next] != 0; ++next) keep_text(call.pointer<char>(next));
  if (char** environment = HasEnvironment ? call.pointer<char*>(next + 1) : environ) {
    keep_bytes_at_home(bytes_to_borrow(address_of(environment), to_end_of_block));
    for (; *environment; ++environment) keep_text(*environment);
  }
  return call.go_on();
}

/// For calls that hand on the environment, which the program may have replaced by an array of its own.
inline machine_word lends_with_environment(hooked_call& call) {
  call_loans environment;
  environment.add_texts(environ);
  return lends(call) == 0 ? 0 : call.answer(call.call_target());
}

namespace operands {

/// For `syscall`. The arguments are numbered from the one after the number.
inline operand_list of_system_call(const hooked_call& call) {
  switch (call.integer(0)) {
  case SYS_futex: {
    const int operation = call.integer(2) & FUTEX_CMD_MASK;
    const bool has_timeout = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI;
    const bool has_second_word = operation >= FUTEX_REQUEUE && operation <= FUTEX_WAKE_OP;
    const operand word = written(fixed(0, sizeof(int)));
    if (has_timeout) return {word, fixed(3, sizeof(timespec))};
    return {word, has_second_word ? written(fixed(4, sizeof(int))) : operand{}};
  }
  case SYS_read:
  case SYS_pread64:
  case SYS_getdents64: return {written(bytes(1, 2))};
  case SYS_write:
  case SYS_pwrite64: return {bytes(1, 2)};
  case SYS_readv:
  case SYS_preadv:
  case SYS_preadv2: return {written(iovecs(1))};
  case SYS_writev:
  case SYS_pwritev:
  case SYS_pwritev2: return {iovecs(1)};
  case SYS_getrandom: return {written(bytes(0, 1))};
#ifdef SYS_open
  case SYS_open:
#endif
  case SYS_memfd_create: return {text(0)};
  case SYS_openat: return {text(1)};
  case SYS_statx: return {text(1), written(record(4))};
  default: return {};
  }
}

} // namespace operands

inline machine_word on_syscall(hooked_call& call) {
  constexpr std::size_t number_and_arguments = 7;
  call_loans loans;
  for (const operand& memory : operands::of_system_call(call)) borrow(loans, memory, call, 1);
  return loans.all().empty() ? call.go_on() : call.answer(call.call_target<number_and_arguments>());
}

namespace operands {

/// The most that the size field of an `ioctl`'s request can say.
inline constexpr std::size_t largest_ioctl_argument = 1 << 14;

inline constexpr call_family system_calls[] = {
    // Input and output.
    {"read __read_chk pread pread64 __pread_chk __pread64_chk recv __recv_chk getdents64",
     lends,
     {written(bytes(1, 2))}},
    {"write pwrite pwrite64 send mq_send", lends, {bytes(1, 2)}},
    {"readv preadv preadv64 preadv2 preadv64v2", lends, {written(iovecs(1))}},
    {"writev pwritev pwritev64 pwritev2 pwritev64v2", lends, {iovecs(1)}},
    {"fread fread_unlocked", lends, {written(items(0, 1))}},
    {"__fread_chk __fread_unlocked_chk", lends, {written(items(0, 2))}},
    {"fwrite fwrite_unlocked", lends, {items(0, 1)}},
    {"fputs fputs_unlocked puts", lends, {text(0)}},
    {"setvbuf", keeps, {bytes(1, 3)}},
    {"setbuffer", keeps, {bytes(1, 2)}},
    {"setbuf", keeps, {fixed(1, BUFSIZ)}},
    {"getrandom getentropy arc4random_buf getcwd __getcwd_chk gethostname", lends, {written(bytes(0, 1))}},
    {"aio_read aio_read64 aio_write aio_write64", on_aio},
    {"aio_fsync aio_fsync64", keeps, {record(1)}},
    {"lio_listio lio_listio64", on_lio_listio},
    {"process_vm_readv", lends, {written(iovecs(1)), array(3, 4, sizeof(iovec))}},
    {"process_vm_writev", lends, {iovecs(1), array(3, 4, sizeof(iovec))}},
    {"sendfile sendfile64", lends, {written(record(2))}},
    {"splice copy_file_range", lends, {written(record(1)), written(record(3))}},
    {"mq_receive", lends, {written(bytes(1, 2)), written(record(3))}},
    {"ioctl", lends, {written(fixed(2, largest_ioctl_argument))}},
    {"fcntl fcntl64", on_fcntl, {written(record(2))}},
    {"syscall", on_syscall},

    // Sockets, and waiting for descriptors.
    {"sendto", lends, {bytes(1, 2), record(4)}},
    {"recvfrom", lends, {written(bytes(1, 2)), written(record(4)), written(record(5))}},
    {"__recvfrom_chk", lends_among<7>, {written(bytes(1, 2)), written(record(5)), written(record(6))}},
    {"sendmsg", lends, {message(1)}},
    {"recvmsg", lends, {written(message(1))}},
    {"sendmmsg", lends, {messages(1)}},
    {"recvmmsg", lends, {written(messages(1)), written(record(4))}},
    {"bind connect", lends, {record(1)}},
    {"accept accept4 getsockname getpeername", lends, {written(record(1)), written(record(2))}},
    {"setsockopt", lends, {array(3, 4, 1)}},
    {"getsockopt", lends, {written(rest(3)), written(record(4))}},
    {"socketpair", lends, {written(record(3))}},
    {"poll __poll_chk", lends, {written(array(0, 1, sizeof(pollfd)))}},
    {"select", lends, {written(record(1)), written(record(2)), written(record(3)), written(record(4))}},
    {"epoll_ctl", lends, {record(3)}},
    {"epoll_wait", lends, {written(array(1, 2, sizeof(epoll_event)))}},

    // Files by name.
    {"open open64 __open_2 __open64_2 creat creat64 fopen fopen64 freopen freopen64 opendir scandir scandir64 access "
     "euidaccess eaccess mkdir rmdir chdir chroot unlink remove chmod chown lchown truncate truncate64 mkfifo mknod "
     "pathconf memfd_create canonicalize_file_name",
     lends,
     {text(0)}},
    {"openat openat64 __openat_2 __openat64_2 faccessat mkdirat unlinkat fchmodat fchownat mkfifoat mknodat "
     "inotify_add_watch",
     lends,
     {text(1)}},
    {"rename link symlink", lends, {text(0), text(1)}},
    {"renameat renameat2 linkat", lends, {text(1), text(3)}},
    {"symlinkat", lends, {text(0), text(2)}},
    {"mkstemp mkstemp64 mkostemp mkostemp64 mkstemps mkstemps64 mkdtemp", lends, {written(fixed(0, PATH_MAX))}},
    {"stat stat64 lstat lstat64 statfs statfs64 statvfs statvfs64", lends, {text(0), written(record(1))}},
    {"__xstat __xstat64 __lxstat __lxstat64 fstatat fstatat64", lends, {text(1), written(record(2))}},
    {"__fxstat __fxstat64", lends, {written(record(2))}},
    {"__fxstatat __fxstatat64", lends, {text(2), written(record(3))}},
    {"statx", lends, {text(1), written(record(4))}},
    {"readlink __readlink_chk", lends, {text(0), written(bytes(1, 2))}},
    {"readlinkat __readlinkat_chk", lends, {text(1), written(bytes(2, 3))}},
    {"realpath __realpath_chk", lends, {text(0), written(fixed(1, PATH_MAX))}},
    {"utime utimes", lends, {text(0), record(1)}},
    {"utimensat", lends, {text(1), record(2)}},
    {"getxattr lgetxattr", lends, {text(0), text(1), written(bytes(2, 3))}},
    {"setxattr lsetxattr", lends, {text(0), text(1), bytes(2, 3)}},

    // Small structures. The clocks that the kernel reads are among them; the others cost a few nanoseconds more.
    {"pipe pipe2 wait uname sysinfo", lends, {written(record(0))}},
    {"fstat fstat64 fstatfs fstatfs64 waitpid getrlimit getrlimit64 getitimer clock_getres "
     "timerfd_gettime eventfd_read",
     lends,
     {written(record(1))}},
    {"setrlimit setrlimit64 futimens", lends, {record(1)}},
    {"waitid", lends, {written(record(2))}},
    {"wait3", lends, {written(record(0)), written(record(2))}},
    {"wait4", lends, {written(record(1)), written(record(3))}},
    {"nanosleep thrd_sleep", lends, {record(0), written(record(1))}},
    {"setitimer", lends, {record(1), written(record(2))}},
    {"clock_nanosleep timer_settime timerfd_settime prlimit prlimit64", lends, {record(2), written(record(3))}},

    // Other programs and modules.
    {"execve execvpe", lends, {text(0), texts(1), texts(2)}},
    {"fexecve", lends, {texts(1), texts(2)}},
    {"execveat", lends, {text(1), texts(2), texts(3)}},
    {"execv execvp", lends_with_environment, {text(0), texts(1)}},
    {"execl execlp", on_execl<false>},
    {"execle", on_execl<true>},
    {"system popen", lends_with_environment, {text(0)}},
    {"posix_spawn posix_spawnp", lends, {text(1), record(2), record(3), texts(4), texts(5)}},
    // Any thread may read the environment, even a driver's that a fetch is waiting for.
    {"putenv", keeps, {text(0)}},
    {"dlopen", on_dlopen},
    {"dlmopen", on_dlmopen},

    // Pages.
    {"mprotect", on_mprotect, {written(bytes(0, 1))}},
    {"pkey_mprotect mlock mlock2", keeps, {bytes(0, 1)}},
    {"madvise", on_madvise, {written(bytes(0, 1))}},
    {"mincore", lends, {written(rest(2))}},
};

} // namespace operands
} // namespace ferry::detail
