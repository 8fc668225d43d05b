// Asks an OpenCL device what it can do.
#pragma once

#include <ferry/runtime/backend/opencl/driver_environment.hpp>
#include <ferry/runtime/backend/opencl/handles.hpp>
#include <ferry/runtime/support/processors.hpp>

#include <dlfcn.h>

namespace ferry::detail {

/// What builds for a device need to know.
struct compiler_info {
  cl_device_id id = nullptr;
  quirks quirk{};
  std::string driver_settings{};
  std::string opencl_c_options{};
  /// For a kernel that is all fast maths, and for any other. Under -cl-fast-relaxed-math, Intel's CPU driver would give
  /// `sin`, `exp` and others only 12 bits.
  std::string fast_options = " -cl-unsafe-math-optimizations -cl-finite-math-only", exact_options{};
  std::string sub_group_options{};
  bool spirv_sub_groups = false, specialises_spirv = false, has_warps = false, has_fma = false;
  bool reports_sub_group_size = false;
};

/// Null if the loader is older than OpenCL 2.2. A program that named the function would not even start there.
inline auto* set_specialisation_constant() {
  using function = decltype(clSetProgramSpecializationConstant);
  static auto* const found = reinterpret_cast<function*>(dlsym(RTLD_DEFAULT, "clSetProgramSpecializationConstant"));
  return found;
}

/// Fills a `device_info` and a `compiler_info`.
class device_survey {
public:
  device_survey(device_info& info, compiler_info& compiler, bool may_share_memory)
      : info_(info), compiler_(compiler), may_share_memory_(may_share_memory) {}

  [[gnu::cold]] void run(cl_platform_id platform, cl_device_id id) {
    compiler_.id = id;
    identify(platform);
    ask_limits();
    ask_features();
    choose_arithmetic();
    if (!choose_inline_ptx()) {
      choose_atomics();
      choose_sub_groups();
    }
    compiler_.spirv_sub_groups = info_.features.sub_groups && contains(languages_, "SPIR-V_1.3");
    compiler_.specialises_spirv = version_ >= 22 && set_specialisation_constant();
    compiler_.reports_sub_group_size = version_ >= 21;
  }

private:
  /// For what the device must answer.
  template <class T> T ask(cl_device_info question) const {
    T answer{};
    check(info_, clGetDeviceInfo(compiler_.id, question, sizeof answer, &answer, nullptr), "clGetDeviceInfo");
    return answer;
  }
  std::string ask_text(cl_device_info question) const { return query_text(clGetDeviceInfo, compiler_.id, question); }
  bool has(const char* extension) const { return contains(extensions_, extension); }

  void identify(cl_platform_id platform) {
    info_.name = ask_text(CL_DEVICE_NAME);
    info_.platform_name = query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    info_.driver_version = ask_text(CL_DRIVER_VERSION);
    // A simulator may claim every type.
    const auto type = ask<cl_device_type>(CL_DEVICE_TYPE) & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU);
    info_.is_gpu = type == CL_DEVICE_TYPE_GPU;
    info_.is_cpu = type == CL_DEVICE_TYPE_CPU;
    compiler_.quirk = quirks_of(info_);
    compiler_.driver_settings = prepare_environment(compiler_.quirk);
    info_.traits = compiler_.quirk.traits;
    // A CPU's shared virtual memory is plain memory. Three pointers to it add 4 us to a launch of 10 on one driver.
    info_.traits.flat_addresses |= info_.is_cpu;
    info_.traits.caches_agree |= !info_.is_gpu;
    info_.exact_memory = switch_setting("FERRY_EXACT_MEMORY");

    // "OpenCL 3.0 ..." gives 30.
    if (const std::string text = ask_text(CL_DEVICE_VERSION); text.size() >= 10)
      version_ = (text[7] - '0') * 10 + (text[9] - '0');
    if (version_ < 12) info_.fail("Ferry needs OpenCL 1.2, and the device has an older version");
    extensions_ = ask_text(CL_DEVICE_EXTENSIONS);
    if (version_ >= 21) languages_ = ask_text(CL_DEVICE_IL_VERSION);
  }

  void ask_limits() {
    info_.limits = {ask<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), ask<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
                    ask<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE), ask<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
                    ask<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
    constexpr cl_device_info largest_group_on_request = 0x4031;
    if (compiler_.quirk.has_waves && has("cl_amd_device_attribute_query"))
      info_.limits.max_group_size = ask<std::size_t>(largest_group_on_request);
    const auto shape = ask<std::array<std::size_t, 16>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    info_.max_group_shape = {shape[0], shape[1], shape[2]};
    info_.megahertz = ask<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY);
    info_.cache_size = ask<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  }

  void ask_features() {
    device_features& features = info_.features;
    const auto svm =
        version_ >= 20 && may_share_memory_ ? ask<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES) : 0;
    features.spirv = contains(languages_, "SPIR-V") && ask<cl_uint>(CL_DEVICE_ADDRESS_BITS) == 64;
    features.fp64 = has("cl_khr_fp64");
    features.atomics64 = has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics");
    features.shared_virtual_memory = svm != 0;
    features.watchdog = info_.is_gpu && !compiler_.quirk.has_no_watchdog;
    info_.is_integrated = ask<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
    features.shares_host_memory = info_.is_cpu && info_.is_integrated && !compiler_.quirk.shadows_host_memory;
    if (info_.is_cpu && (svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0)
      info_.host_memory = host_access::direct;
    else if (features.shares_host_memory)
      info_.host_memory = host_access::wrap;
  }

  void choose_arithmetic() {
    const auto arithmetic = ask<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
    if ((arithmetic & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
      compiler_.exact_options = " -cl-fp32-correctly-rounded-divide-sqrt";
    // Warnings about generated code would only reach the user's terminal.
    compiler_.opencl_c_options = join({"-w", compiler_.quirk.build_options});
    compiler_.has_fma = (arithmetic & CL_FP_FMA) != 0 || (compiler_.quirk.hides_fma && host_has_x86_fma());
    if (compiler_.has_fma) compiler_.opencl_c_options += " -DFERRY_FMA";
  }

  /// Returns whether PTX gives the device its atomics and sub-groups.
  bool choose_inline_ptx() {
    if (!has("cl_nv_device_attribute_query")) return false;
    constexpr cl_device_info compute_capability_major = 0x4000, kernel_exec_timeout = 0x4005;
    info_.features.watchdog = ask<cl_bool>(kernel_exec_timeout) != 0;
    if (!compiler_.quirk.inline_ptx || ask<cl_uint>(compute_capability_major) < 7) return false;
    info_.device_wide_order = info_.features.sub_groups = info_.barriers_skip_ended = compiler_.has_warps = true;
    compiler_.opencl_c_options += " -DFERRY_PTX";
    // The kernel names the fast instructions itself, and the options would only make `tan` less accurate.
    compiler_.fast_options.clear();
    info_.keeps_fast_maths_as_given = true;
    return true;
  }

  void choose_atomics() {
    constexpr cl_bitfield all_orders =
        CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
    info_.device_wide_order = version_ >= 30
                                  ? (ask<cl_bitfield>(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES) & all_orders) == all_orders
                                  : version_ >= 20;
    if (version_ >= 20) compiler_.opencl_c_options += version_ >= 30 ? " -cl-std=CL3.0" : " -cl-std=CL2.0";
    if (info_.device_wide_order) compiler_.opencl_c_options += " -DFERRY_C11_ATOMICS";
  }

  void choose_sub_groups() {
    if (version_ < 20 || compiler_.quirk.sub_groups_are_rows) return;
    if (has("cl_khr_subgroup_shuffle") && has("cl_khr_subgroup_ballot"))
      compiler_.sub_group_options = " -DFERRY_SUB_GROUPS";
    else if (compiler_.quirk.has_waves && info_.is_gpu && has("cl_khr_subgroups"))
      compiler_.sub_group_options = " -DFERRY_SUB_GROUPS -DFERRY_WAVES";
    info_.features.sub_groups = !compiler_.sub_group_options.empty();
  }

  device_info& info_;
  compiler_info& compiler_;
  const bool may_share_memory_; ///< Whether to use shared virtual memory, if the device has it.
  int version_ = 12;
  std::string extensions_, languages_;
};

} // namespace ferry::detail
