// Facts about single drivers, which OpenCL's queries do not give. No other file chooses by a driver's name,
// though heap/owners.hpp knows their libraries.
// docs/portability.md describes each bug, and compiler/workarounds/ has the cures that lie in a kernel's code.
#pragma once

#include <ferry/runtime/abi/build_constants.hpp>
#include <ferry/runtime/backend/device_info.hpp>
#include <ferry/runtime/support/basics.hpp>

namespace ferry::detail {

/// A switch of the LLVM inside a driver.
struct llvm_option {
  const char* name = nullptr;
  const char* variable = nullptr; ///< The environment variable that takes it.
  const char* library = nullptr;  ///< Part of the name of the driver's file.
};

struct quirks {
  const char* platform = ""; ///< Part of the platform's name.
  const char* device = "";   ///< Part of the device's name.
  bool cpu_only = false;     ///< The platform's other devices have another driver.
  device_traits traits{};
  workaround_set workarounds = 0;
  bool inline_ptx = false;           ///< The compiler takes inline PTX.
  bool has_waves = false;            ///< The compiler has AMD's built-in functions.
  bool has_no_watchdog = false;      ///< Any other GPU is taken to have one, unless it answers a query.
  bool hides_fma = false;            ///< It uses the host's fused multiply-add, but does not report one.
  bool sub_groups_are_rows = false;  ///< They may be too wide for a ballot, and hang unless all of them meet.
  bool shadows_host_memory = false;  ///< It may copy wrapped memory, and then writes all of it back.
  bool binaries_are_useless = false; ///< Loading one is no faster than a build.
  bool builds_collide = false;       ///< A build may fail for no reason in its log, and succeed when it is tried again.
  bool reads_spirv_alone = false;    ///< Making a program from SPIR-V goes wrong while another thread does the same.
  const char* build_options = "";
  const char* more_registers = "";  ///< Lets a kernel in groups of the usual size take as many as it can use.
  const char* turned_off = nullptr; ///< An environment variable that the driver must find to be 0.
  llvm_option needed_option{};      ///< For the versions that have it.
};

inline constexpr quirks quirk_table[] = {
    {.platform = "NVIDIA",
     .traits =
         {// It reports a limit of 256 items for every kernel.
          .understates_group_limit = true,
          // Each pointer among the arguments adds 0.6 us to a launch.
          .flat_addresses = true},
     // It has no OpenCL C 2.0 atomics or sub-groups, and `mem_fence` does not order memory between groups.
     .inline_ptx = true,
     // It aims at 32, of which translating stored pointers leaves too few for a loop to have many loads under way.
     .more_registers = " -cl-nv-maxrregcount=255"},

    {.platform = "AMD Accelerated Parallel Processing",
     // ROCm builds a kernel for at most 256 items, unless the kernel requires more.
     .traits = {.understates_group_limit = true},
     .has_waves = true,
     .has_no_watchdog = true},

    {.platform = "Portable Computing Language",
     .traits =
         {// Version 7.1 vectorises a loop in one item far better than the same work spread over a group.
          .one_item_groups = true,
          .tests_are_slow = true,
          // Where a barrier is conditional, version 7.1 runs a group's first item apart, and then a loop over the rest
          // of its row that always runs once. It adds such barriers itself, to loops that it sees all items run alike.
          .narrow_groups_run_twice = true,
          .regular_barriers_only = true},
     .sub_groups_are_rows = true,
     // Version 3.1 does so rarely, with nothing in its log, when MPI starts several ranks that share its cache.
     .builds_collide = true,
     // Version 7.1 then misses the specialisation constants.
     .reads_spirv_alone = true,
     // Version 7.1 loads again after a barrier rather than keep the value, though another item may have written there.
     .turned_off = "POCL_PREGION_VALUE_REMAT"},

    {.platform = "Intel(R) OpenCL",
     .cpu_only = true,
     .traits =
         {// Its loop vectoriser does better in one item than its vectoriser of items does over a group.
          .one_item_groups = true,
          // Items that go their own ways take up to five times as long in lanes, and it gathers rows that it would
          // load whole from the other image.
          .vectorises_blindly = true,
          // Version 2026.22 writes to freed memory once it has cut a kernel into 48 regions between barriers.
          .few_irregular_barriers = true,
          .waits_at_exit = true},
     .workarounds = set_of(workaround::guard_loops) | set_of(workaround::hide_local_addresses),
     .hides_fma = true,
     // From OpenCL C, a choice between constant addresses in local memory reads garbage. So does a wide read of a
     // private array after narrower writes in a loop.
     .build_options = " -DFERRY_HIDE_ADDRESSES",
     // Version 2026.22 moves scalar work to vector registers. With AVX-512 it then gets `~x` wrong, which it also makes
     // of `high - low - 1`.
     .needed_option = {"disable-x86-scalar-to-vector", "CL_CONFIG_LLVM_OPTIONS", "libintelocl"}},

    // Intel's GPUs have a platform of their own, whose name begins like the next.
    {.platform = "Graphics"},

    // The platform's other devices may be under the same exit handler, or be that driver behind a layer.
    {.platform = "Intel(R) OpenCL",
     .traits = {.waits_at_exit = true},
     .workarounds = set_of(workaround::hide_local_addresses),
     .has_no_watchdog = true},

    {.platform = "Oclgrind",
     // It reports races on plain data that atomics protect.
     .traits = {.cannot_wait = true, .runs_on_wait = true},
     .binaries_are_useless = true,
     // Its optimiser makes integers of odd widths, such as for `switch (x & 3)`, which its interpreter gets wrong.
     .build_options = " -cl-opt-disable"},

    {.platform = "rusticl",
     .device = "llvmpipe",
     .traits =
         {// It silently stops any loop after 65,535 iterations.
          .last_resort = true,
          .caches_agree = true,
          .cannot_wait = true,
          // Seen in version 22.3.
          .forgets_flushed_work = true},
     .workarounds = set_of(workaround::spread_addresses) | set_of(workaround::count_last_sub_group),
     .shadows_host_memory = true,
     .binaries_are_useless = true},
    {.platform = "rusticl",
     .traits = {.forgets_flushed_work = true},
     .workarounds = set_of(workaround::count_last_sub_group),
     .shadows_host_memory = true,
     .binaries_are_useless = true},
};

inline quirks quirks_of(const device_info& info) {
  for (const quirks& entry : quirk_table)
    if (contains(info.platform_name, entry.platform) && contains(info.name, entry.device) &&
        (info.is_cpu || !entry.cpu_only))
      return entry;
  return {};
}

} // namespace ferry::detail
