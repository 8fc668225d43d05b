// Facts about single drivers, which OpenCL's queries do not give. No other file names a driver.
#pragma once

#include <ferry/runtime/opencl.hpp>

namespace ferry::detail {

/// A switch of the LLVM inside a driver.
struct llvm_option {
  const char* name = nullptr;
  const char* variable = nullptr; ///< The environment variable that takes it.
  const char* library = nullptr;  ///< Part of the name of the driver's file.
};

struct quirks {
  const char* platform = "";    ///< Part of the platform's name.
  bool cpu_only = false;        ///< The platform's other devices have another driver.
  bool last_resort = false;     ///< Never the default device.
  bool inline_ptx = false;      ///< The compiler takes inline PTX.
  bool one_item_groups = false; ///< Group-scope kernels run fastest with one item in each group.
  bool tests_are_slow = false;  ///< A test of the index costs a quarter of the bandwidth, unless a group can skip it.
  bool guards_loops = false;    ///< A volatile store must keep its vectoriser from some loops.
  bool narrow_groups_repeat = false;    ///< Code after a barrier may run twice in groups that are one item wide.
  bool regular_barriers_only = false;   ///< Conditional barriers may vanish, hang, or take minutes to compile.
  bool sub_groups_are_rows = false;     ///< They may be too wide for a ballot, and hang unless all of them meet.
  bool cannot_wait = false;             ///< One group must not wait for another.
  bool understates_group_limit = false; ///< Larger groups than it reports work, if the kernel requires their size.
  bool flat_addresses = false; ///< A null pointer plus an offset reaches shared virtual memory, and is cheaper to pass.
  bool binaries_are_useless = false; ///< Loading one is no faster than a build.
  bool runs_on_wait = false;         ///< Work runs in the thread that waits, and calls fail while that thread ends.
  const char* build_options = "";
  const char* turned_off = nullptr; ///< An environment variable that the driver must find to be 0.
  llvm_option needed_option{};      ///< For the versions that have it.
};

inline constexpr quirks quirk_table[] = {
    // It takes no SPIR-V and has no OpenCL C 2.0 atomics, and `mem_fence` does not order memory between groups.
    // It reports a limit of 256 items for every kernel. A launch takes 6.6 us with three pointers, and 4.8 us with
    // three offsets.
    {.platform = "NVIDIA", .inline_ptx = true, .understates_group_limit = true, .flat_addresses = true},
    // A sum over 16x16 bytes takes 20 ms spread over a group's items, and 3.6 ms as a loop in one (version 7.1).
    // Where a barrier is conditional, that version runs a group's first item apart, and then a loop over the rest of
    // its row that always turns once. It adds such barriers itself, to loops that it sees all items run alike.
    // It also repeats a load after a barrier rather than keep the value, though another item may have written there.
    {.platform = "Portable Computing Language",
     .one_item_groups = true,
     .tests_are_slow = true,
     .narrow_groups_repeat = true,
     .regular_barriers_only = true,
     .sub_groups_are_rows = true,
     .turned_off = "POCL_PREGION_VALUE_REMAT"},
    // From OpenCL C, a choice between constant addresses in local memory reads garbage. So does a wide read of a
    // private array after narrower writes in a loop. Motion search takes 22 ms in wide groups, and 3.6 ms in one item.
    // Its loop vectoriser reorders floating-point sums and products. It crashes, hangs or gets results wrong in loops
    // that end midway (`k < n && fuel-- > 0`), keep a counter's old value (`i + 2 <= n`), subtract their terms
    // (`sum -= a[i] * b[i]`), read a running value, or keep a last value (`if (a[i] > 0) last = b[i]`). Some of that
    // shows only with AVX-512.
    // It takes `-x >> 31` for `x > 0 ? -1 : 0`, even where the negation may wrap; the compiler hides it from all
    // drivers.
    // Version 2026.22 moves scalar work to vector registers. With AVX-512 it then gets `~x` wrong, which it also makes
    // of `high - low - 1`.
    {.platform = "Intel(R) OpenCL",
     .cpu_only = true,
     .one_item_groups = true,
     .guards_loops = true,
     .build_options = " -DFERRY_HIDE_ADDRESSES",
     .needed_option = {"disable-x86-scalar-to-vector", "CL_CONFIG_LLVM_OPTIONS", "libintelocl"}},
    // Its optimiser makes integers of odd widths, such as for `switch (x & 3)`, which its interpreter gets wrong. It
    // also reports races on plain data that atomics protect.
    {.platform = "Oclgrind",
     .cannot_wait = true,
     .binaries_are_useless = true,
     .runs_on_wait = true,
     .build_options = " -cl-opt-disable"},
    // It silently stops any loop after 65,535 turns.
    {.platform = "rusticl", .last_resort = true, .cannot_wait = true, .binaries_are_useless = true},
};

inline quirks quirks_of(std::string_view platform_name, bool is_cpu) {
  for (const quirks& entry : quirk_table)
    if (contains(platform_name, entry.platform) && (is_cpu || !entry.cpu_only)) return entry;
  return {};
}

} // namespace ferry::detail
