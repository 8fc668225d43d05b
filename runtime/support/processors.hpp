#pragma once

#include <algorithm>
#include <cstddef>
#include <sched.h>

namespace ferry::detail {

/// How many threads the process can run at once. At least two, so that a race shows on any machine.
inline std::size_t host_threads() {
  cpu_set_t allowed{};
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::max(CPU_COUNT(&allowed), 2) : 2;
}

/// Whether this is an x86 processor with a fused multiply-add.
inline bool host_has_x86_fma() {
#ifdef __x86_64__
  __builtin_cpu_init();
  return __builtin_cpu_supports("fma") != 0;
#else
  return false;
#endif
}

} // namespace ferry::detail
