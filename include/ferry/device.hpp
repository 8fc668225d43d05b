#pragma once

#include <ferry/runtime/host_item.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace ferry {

/// True in code that runs on an OpenCL device. A kernel may guard host-only code with it.
inline bool on_device() noexcept { return detail::ferry_device_on_device(); }

/// The forms in which every kernel is embedded.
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

/// An OpenCL device, or the host. Cheap to copy, and valid until the program ends.
class device {
public:
  FERRY_API const std::string& name() const;
  FERRY_API const std::string& platform_name() const;
  FERRY_API bool is_gpu() const;
  FERRY_API bool is_host() const;
  FERRY_API const device_limits& limits() const;
  FERRY_API const device_features& features() const;
  /// The image that kernels use here. Throws if FERRY_IMAGE asks for one that the device cannot take.
  FERRY_API ferry::image image() const;

  friend bool operator==(device, device) = default;

private:
  friend detail::access;
  explicit device(detail::device_state& state) : state_(&state) {}
  detail::device_state* state_;
};

/// The devices of all platforms, in a stable order; or the host alone, if there are none.
FERRY_API std::vector<device> devices();

/// Runs kernels on CPU threads, where debuggers and sanitizers can see them.
FERRY_API device host_device();

/// The device from `set_default_device`, else the one that FERRY_DEVICE names, else the best GPU, else a CPU,
/// else the host.
FERRY_API device default_device();
FERRY_API void set_default_device(device chosen);

} // namespace ferry
