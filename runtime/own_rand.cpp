// NVIDIA's compiler (version 580) calls `srand` and `rand`, also from the thread that builds variants, which would
// change the numbers that the program gets. These give it numbers of its own. A linker takes this file only if the
// program calls one.
#include <ferry/runtime/support/process.hpp>

#include <cstdlib>
#include <random>

using ferry::detail::is_in_drivers_compiler;

// The C library's are other names for `srandom` and `random`.
[[gnu::weak]] void srand(unsigned seed) noexcept {
  if (!is_in_drivers_compiler) srandom(seed);
}

[[gnu::weak]] int rand() noexcept {
  if (!is_in_drivers_compiler) return static_cast<int>(random());
  thread_local std::minstd_rand numbers(std::random_device{}());
  return static_cast<int>(numbers());
}
