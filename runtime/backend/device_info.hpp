// All that the layers above a back end know about its device.
#pragma once

#include <ferry/runtime/backend/properties.hpp>
#include <ferry/runtime/backend/request.hpp>
#include <ferry/runtime/support/report.hpp>

namespace ferry::detail {

/// How a kernel gets at host memory.
enum class host_access : unsigned char {
  copy,   ///< Through a copy in the device's memory.
  wrap,   ///< In place, once the driver has wrapped it in a memory object.
  direct, ///< In place, by its address.
};

/// Ways in which a driver differs from others, where that changes how a launch is planned.
struct device_traits {
  bool last_resort = false;     ///< Never the default device.
  bool one_item_groups = false; ///< Group-scope kernels run fastest with one item in each group.
  bool tests_are_slow = false;  ///< A test of the index costs a quarter of the bandwidth, unless a group can skip it.
  bool vectorises_blindly = false; ///< It puts items in a vector's lanes even where that is slow; the images differ.
  bool narrow_groups_run_twice = false; ///< Code after a barrier may run twice in groups that are one item wide.
  bool regular_barriers_only = false;   ///< Conditional barriers may vanish, hang, or take minutes to compile.
  bool few_irregular_barriers = false;  ///< The same holds for a kernel with `form::has_many_barriers`.
  bool caches_agree = false;            ///< It orders memory between groups as a CPU does, whatever it says.
  bool cannot_wait = false;             ///< One group must not wait for another.
  bool understates_group_limit = false; ///< Larger groups than it reports work, if the kernel requires their size.
  bool flat_addresses = false; ///< A null pointer plus an offset reaches shared virtual memory, and is cheaper to pass.
  bool waits_at_exit = false;  ///< For all its work, even in a child of `fork`, where none of it can go on.
  bool forgets_flushed_work = false; ///< A wait for a queue covers only the commands since its last flush.
  bool runs_on_wait = false;         ///< Work runs in the thread that waits, and the driver takes one thread at a time.
};

/// Enough warps to hide latency, and few enough items to leave each all its registers.
inline constexpr std::size_t gpu_group_size = 256;

struct device_info {
  std::string name, platform_name, driver_version{};
  bool is_gpu = false, is_cpu = false, is_host = false;
  bool is_integrated = false; ///< Its memory is part of the host's.
  device_limits limits{};
  device_features features{};
  triple max_group_shape{};
  std::size_t megahertz = 0, cache_size = 0; ///< Only CUDA programs ask for these.
  device_traits traits{};
  host_access host_memory = host_access::copy;
  bool device_wide_order = false;         ///< Atomics and fences order memory between groups.
  bool barriers_skip_ended = false;       ///< Barriers and sub-groups wait only for the items that have not ended.
  bool keeps_fast_maths_as_given = false; ///< The driver reorders and fuses nothing, even under fast maths.
  /// Each range gets memory of its own and of its very size, so that a checker sees accesses beyond it.
  bool exact_memory = false;

  /// Whether each pointer that a kernel gets is a multiple of `widest_load`. The host's own memory may not be.
  bool has_aligned_arguments() const { return is_gpu && host_memory == host_access::copy; }

  [[noreturn, gnu::cold, gnu::noinline]] void fail(text_parts problem) const {
    raise({"on '", name, "': ", join(problem)});
  }
  [[noreturn]] void fail(std::string_view problem) const { fail({text_part(problem)}); }
};

} // namespace ferry::detail
