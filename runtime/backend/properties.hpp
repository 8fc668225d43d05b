// What a device tells its users; <ferry/device.hpp> has the functions that ask.
#pragma once

#include <cstddef>

namespace ferry {

/// The languages in which every kernel is embedded.
enum class image : unsigned char { spirv, opencl_c, host };

constexpr const char* to_string(image kind) {
  return kind == image::spirv ? "SPIR-V" : kind == image::opencl_c ? "OpenCL C" : "host code";
}

struct device_limits {
  std::size_t compute_units = 0;
  std::size_t max_group_size = 0; ///< In items. A kernel's own limit may be lower.
  std::size_t local_memory = 0;   ///< Bytes for each group.
  std::size_t global_memory = 0;  ///< Bytes.
  std::size_t max_allocation = 0; ///< Bytes in one buffer or captured range.
};

struct device_features {
  bool spirv = false;
  bool fp64 = false;
  bool atomics64 = false;
  bool sub_groups = false;            ///< Without them, each item is a sub-group of its own.
  bool shared_virtual_memory = false; ///< Pointers that are stored in buffers can be followed.
  bool shares_host_memory = false;    ///< Captured host ranges are used in place.
  bool watchdog = false;              ///< The driver stops long kernels.
};

} // namespace ferry
