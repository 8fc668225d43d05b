// What the runtime knows about one device.
#pragma once

#include <ferry/runtime/driver_environment.hpp>
#include <ferry/runtime/host_launch.hpp>
#include <ferry/runtime/trace.hpp>

#include <mutex>
#include <optional>
#include <utility>

namespace ferry::detail {

struct device_resources;

/// While it lives, the thread's errors say that the user's memory may have changed.
class data_at_stake {
public:
  explicit data_at_stake(bool is_so) : was_so_(std::exchange(active, is_so)) {}
  data_at_stake(const data_at_stake&) = delete;
  data_at_stake& operator=(const data_at_stake&) = delete;
  ~data_at_stake() { active = was_so_; }

  static inline thread_local bool active = false;

private:
  bool was_so_;
};

struct device_state {
  /// The host.
  device_state()
      : name("host"), platform_name("host"), is_cpu(true), is_host(true), limits(host_limits()),
        features(host_features), system_svm(true), device_wide_order(true), exact_memory(true) {}
  device_state(cl_platform_id platform, cl_device_id id);

  void check(cl_int status, const char* call) const {
    if (status != CL_SUCCESS) fail(describe_status(status, call));
  }
  [[noreturn]] void fail(const std::string& problem) const {
    raise("on '" + name + "': " + problem +
          (data_at_stake::active ? ". The host's data may have been written in part" : ""));
  }

  cl_int status_of(cl_event event) const {
    cl_int status = CL_COMPLETE;
    check(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr), "clGetEventInfo");
    return status;
  }

  /// Calls a clCreate... function, whose last parameter receives the status.
  template <class Handle> Handle create(const char* call, auto function, auto... arguments) const {
    cl_int status = CL_SUCCESS;
    Handle handle(function(arguments..., &status));
    check(status, call);
    return handle;
  }

  ferry::image chosen_image() const;

  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  std::string name, platform_name, driver_version, driver_settings;
  bool is_gpu = false, is_cpu = false, is_host = false;
  device_limits limits;
  device_features features;
  triple max_group_shape{};
  quirks quirk;
  bool system_svm = false;        ///< Kernels can use any host pointer.
  bool device_wide_order = false; ///< Atomics and fences order memory between groups.
  bool spirv_sub_groups = false, specialises_spirv = false;
  /// Each range gets memory of its own and of its very size, so that a checker sees accesses beyond it.
  bool exact_memory = switch_setting("FERRY_EXACT_MEMORY");
  std::string spirv_options, opencl_c_options;
  trace_file* const trace = trace_file::instance();
  std::atomic<std::size_t> bytes_in_use{0}; ///< Counted only for the trace.

  /// Guards `resources`, the device's queues and its allocations. Nothing waits for a kernel while it holds this,
  /// unless it needs the result to go on.
  std::mutex mutex;
  device_resources* resources = nullptr; ///< Made on first use, and kept until the process ends.
  std::once_flag default_queue_made;
  std::optional<queue> default_queue;

private:
  /// For what every device must answer.
  template <class T> T ask(cl_device_info question) const {
    T answer{};
    check(clGetDeviceInfo(id, question, sizeof answer, &answer, nullptr), "clGetDeviceInfo");
    return answer;
  }
  void choose_build_options(int version, const std::string& extensions);
};

inline device_state::device_state(cl_platform_id platform, cl_device_id id)
    : platform(platform), id(id), name(query_text(clGetDeviceInfo, id, CL_DEVICE_NAME)),
      platform_name(query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME)),
      driver_version(query_text(clGetDeviceInfo, id, CL_DRIVER_VERSION)) {
  // A simulator may claim every type.
  const auto type = ask<cl_device_type>(CL_DEVICE_TYPE) & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU);
  is_gpu = type == CL_DEVICE_TYPE_GPU;
  is_cpu = type == CL_DEVICE_TYPE_CPU;
  quirk = quirks_of(platform_name, is_cpu);
  driver_settings = prepare_environment(quirk);
  // A CPU's shared virtual memory is plain memory. Three pointers to it add 4 us to a launch of 10 on one driver.
  quirk.flat_addresses |= is_cpu;
  limits = {ask<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), ask<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
            ask<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE), ask<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
            ask<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
  const auto shape = ask<std::array<std::size_t, 16>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  max_group_shape = {shape[0], shape[1], shape[2]};

  // "OpenCL 3.0 ..." gives 30.
  const std::string text = query_text(clGetDeviceInfo, id, CL_DEVICE_VERSION);
  const int version = text.size() >= 10 ? (text[7] - '0') * 10 + (text[9] - '0') : 12;
  const std::string extensions = query_text(clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS);
  const std::string languages = version >= 21 ? query_text(clGetDeviceInfo, id, CL_DEVICE_IL_VERSION) : "";
  const auto svm = version >= 20 ? ask<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES) : 0;
  features.spirv = contains(languages, "SPIR-V") && ask<cl_uint>(CL_DEVICE_ADDRESS_BITS) == 64;
  features.fp64 = contains(extensions, "cl_khr_fp64");
  features.atomics64 =
      contains(extensions, "cl_khr_int64_base_atomics") && contains(extensions, "cl_khr_int64_extended_atomics");
  features.shared_virtual_memory = svm != 0;
  features.shares_host_memory = is_cpu && ask<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  system_svm = is_cpu && (svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
  choose_build_options(version, extensions);
  spirv_sub_groups = features.sub_groups && contains(languages, "SPIR-V_1.3");
  specialises_spirv = version >= 22;
}

inline void device_state::choose_build_options(int version, const std::string& extensions) {
  const auto arithmetic = ask<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
  if ((arithmetic & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) spirv_options = "-cl-fp32-correctly-rounded-divide-sqrt";
  // Warnings about generated code would only reach the user's terminal.
  opencl_c_options = spirv_options + " -w" + quirk.build_options;
  if ((arithmetic & CL_FP_FMA) != 0) opencl_c_options += " -DFERRY_FMA";

  if (contains(extensions, "cl_nv_device_attribute_query")) {
    constexpr cl_device_info compute_capability_major = 0x4000, kernel_exec_timeout = 0x4005;
    features.watchdog = ask<cl_bool>(kernel_exec_timeout) != 0;
    if (quirk.inline_ptx && ask<cl_uint>(compute_capability_major) >= 7) {
      device_wide_order = features.sub_groups = true;
      opencl_c_options += " -DFERRY_PTX";
      return;
    }
  }
  constexpr cl_bitfield all_orders =
      CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
  device_wide_order = version >= 30
                          ? (ask<cl_bitfield>(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES) & all_orders) == all_orders
                          : version >= 20;
  if (!device_wide_order) return;
  opencl_c_options += version >= 30 ? " -cl-std=CL3.0 -DFERRY_C11_ATOMICS" : " -cl-std=CL2.0 -DFERRY_C11_ATOMICS";
  features.sub_groups = !quirk.sub_groups_are_rows && contains(extensions, "cl_khr_subgroup_shuffle") &&
                        contains(extensions, "cl_khr_subgroup_ballot");
  if (features.sub_groups) opencl_c_options += " -DFERRY_SUB_GROUPS";
}

inline image device_state::chosen_image() const {
  if (is_host) return image::host;
  const std::string_view wanted = setting("FERRY_IMAGE");
  if (wanted.empty()) return features.spirv ? image::spirv : image::opencl_c;
  if (wanted == "opencl-c") return image::opencl_c;
  if (wanted != "spirv") refuse_setting("FERRY_IMAGE", "'spirv' or 'opencl-c'");
  if (!features.spirv)
    fail("FERRY_IMAGE is 'spirv', but the device takes no SPIR-V; unset it, or set it to 'opencl-c'");
  return image::spirv;
}

} // namespace ferry::detail
