#pragma once

#include <ferry/detail/primitives.hpp>
// For `image`, `device_limits` and `device_features`.
#include <ferry/runtime/backend/properties.hpp>

#include <string>
#include <vector>

namespace ferry {

namespace detail {
struct access;
}

/// True in code that runs on an OpenCL device. A kernel may guard host-only code with it.
inline bool on_device() noexcept { return detail::ferry_device_on_device(); }

/// An OpenCL device, or the host. Cheap to copy, and valid until the program ends.
class device {
public:
  const std::string& name() const { return info().name; }
  const std::string& platform_name() const { return info().platform_name; }
  bool is_gpu() const { return info().is_gpu; }
  bool is_host() const { return info().is_host; }
  const device_limits& limits() const { return info().limits; }
  const device_features& features() const { return info().features; }
  /// The image that kernels use here. Throws if FERRY_IMAGE asks for one that the device cannot take.
  ferry::image image() const { return detail::image_of(*state_); }

  friend bool operator==(device, device) = default;

private:
  friend detail::access;
  explicit device(detail::device_state& state) : state_(&state) {}
  const detail::device_info& info() const { return detail::info_of(*state_); }

  detail::device_state* state_;
};

/// Converts between the public handles and what the runtime takes.
struct detail::access {
  static device wrap(device_state& state) { return device(state); }
  template <class Handle> static Handle wrap_as(auto state) { return Handle(std::move(state)); }
  static auto& state(const auto& handle) { return *handle.state_; }
};

/// The devices of all platforms, in a stable order; or the host alone, if there are none.
inline std::vector<device> devices() {
  const std::vector<detail::device_state*> states = detail::list_devices();
  // Every file compiles this, and `push_back` would cost each some milliseconds.
  std::vector<device> all(states.size(), detail::access::wrap(*states[0]));
  for (std::size_t i = 1; i < states.size(); ++i) all[i] = detail::access::wrap(*states[i]);
  return all;
}

/// Runs kernels on CPU threads, where debuggers and sanitizers can see them.
inline device host_device() { return detail::access::wrap(detail::host_state()); }

/// The device from `set_default_device`, else the one that FERRY_DEVICE names, else the best GPU, else a CPU,
/// else the host.
inline device default_device() { return detail::access::wrap(detail::default_state()); }
inline void set_default_device(device chosen) { detail::set_default_state(detail::access::state(chosen)); }

} // namespace ferry
