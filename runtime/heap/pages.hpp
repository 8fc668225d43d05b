// What the heap asks of the system. None of it allocates, and all of it keeps `errno`, as `free` must.
#pragma once

#include <ferry/runtime/support/basics.hpp>
#include <ferry/runtime/support/interval.hpp>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

namespace ferry::detail {

inline constexpr std::size_t huge_page_size = std::size_t{2} << 20;

/// For powers of two, where `round_up` would divide.
inline std::uintptr_t align_down(std::uintptr_t n, std::size_t alignment) { return n & ~(alignment - 1); }
inline std::uintptr_t align_up(std::uintptr_t n, std::size_t alignment) {
  return align_down(n + alignment - 1, alignment);
}

class errno_keeper : immovable {
public:
  ~errno_keeper() { errno = saved_; }

private:
  int saved_ = errno;
};

/// Zero if the system refuses.
inline std::uintptr_t map_pages(std::size_t size, int access) {
  const errno_keeper keeper;
  void* const pages = mmap(nullptr, size, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? 0 : address_of(pages);
}

/// Makes the pages that have any of the bytes readable and writable.
inline bool open_pages(interval bytes) {
  const errno_keeper keeper;
  const std::uintptr_t begin = align_down(bytes.begin, getpagesize());
  return mprotect(as_pointer(begin), bytes.end - begin, PROT_READ | PROT_WRITE) == 0;
}

inline bool advise_pages(interval pages, int advice) {
  const errno_keeper keeper;
  return madvise(as_pointer(pages.begin), pages.size(), advice) == 0;
}

/// Gives their memory back, after which they read as zeros. Those that the program has locked can only be cleared.
inline void purge_pages(interval pages) {
  if (!advise_pages(pages, MADV_DONTNEED)) std::memset(as_pointer(pages.begin), 0, pages.size());
}

inline std::size_t address_space_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

/// The system's own test of a new mapping, which it does not apply to parts of a reservation.
inline bool exceeds_all_memory(std::size_t size) {
  constexpr std::size_t surely_less = std::size_t{256} << 20;
  if (size <= surely_less) return false;
  struct sysinfo machine{};
  return sysinfo(&machine) == 0 && size / machine.mem_unit > machine.totalram + machine.totalswap;
}

[[noreturn, gnu::cold, gnu::noinline]] inline void abort_for_bad_block(std::uintptr_t address) {
  char message[128];
  const int length = std::snprintf(message, sizeof message, "ferry: %p was freed already, or was never allocated\n",
                                   static_cast<void*>(as_pointer(address)));
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message, length);
  std::abort();
}

} // namespace ferry::detail
