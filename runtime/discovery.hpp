// Finds the devices, and chooses the default one.
#pragma once

#include <ferry/runtime/device_state.hpp>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <tuple>

namespace ferry::detail {

inline std::vector<device_state*> find_devices() {
  constexpr cl_int platform_not_found = -1001;
  cl_uint count = 0;
  cl_int status = clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(status == CL_SUCCESS ? count : 0);
  if (!platforms.empty()) status = clGetPlatformIDs(count, platforms.data(), nullptr);
  if (status != CL_SUCCESS && status != platform_not_found) raise(describe_status(status, "clGetPlatformIDs"));

  std::vector<std::unique_ptr<device_state>> listed;
  std::string broken;
  for (cl_platform_id platform : platforms) {
    status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    std::vector<cl_device_id> ids(status == CL_SUCCESS ? count : 0);
    if (!ids.empty()) status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
    if (status == CL_SUCCESS)
      for (cl_device_id id : ids) listed.push_back(std::make_unique<device_state>(platform, id));
    else if (status != CL_DEVICE_NOT_FOUND)
      broken = "'" + query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME) +
               "': " + describe_status(status, "clGetDeviceIDs");
  }
  // One broken driver must not hide the others.
  if (!broken.empty()) listed.empty() ? raise("on " + broken) : report("skipping " + broken);
  std::vector<device_state*> found;
  found.reserve(listed.size());
  for (auto& state : listed) found.push_back(state.release());
  // Loaders list platforms in the order of a directory.
  const std::vector<device_state*> order = found;
  std::ranges::sort(found, {}, [&](const device_state* d) {
    return std::tuple(!d->is_gpu, std::string_view(d->platform_name), std::ranges::find(order, d));
  });
  // Registered after the drivers have loaded, so that it runs before they shut down.
  if (std::atexit([] { exiting = true; }) != 0) raise("cannot register an exit handler");
  return found;
}

/// The states are never destroyed, so static buffers and queues may outlive anything.
[[gnu::visibility("default")]] inline const std::vector<device_state*>& all_devices() {
  static const auto* const found = new std::vector<device_state*>(find_devices());
  return *found;
}

[[gnu::visibility("default")]] inline device_state& host_state() {
  static auto* const state = new device_state;
  return *state;
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

/// `wanted` is a value of FERRY_DEVICE.
inline device_state& choose_device(std::string_view wanted) {
  const std::string key = lower_case(wanted);
  // No driver is loaded then, so none can disturb a debugger or a sanitizer.
  if (key == "host") return host_state();
  const auto& all = all_devices();
  if (all.empty()) {
    const std::string advice =
        "install your GPU's OpenCL driver, or one for the CPU such as PoCL (Debian's package pocl-opencl-icd)";
    if (!key.empty()) raise("FERRY_DEVICE is '" + std::string(wanted) + "', but no OpenCL device was found; " + advice);
    static std::atomic_flag said;
    if (!said.test_and_set()) report("no OpenCL device was found, so kernels run on the host; " + advice);
    return host_state();
  }
  std::size_t index = 0;
  const auto number = std::from_chars(key.data(), key.data() + key.size(), index);
  const bool is_index = number.ec == std::errc{} && number.ptr == key.data() + key.size() && index < all.size();
  const auto matches = [&](const device_state& d) {
    if (key.empty()) return !d.quirk.last_resort;
    if (is_index) return &d == all[index];
    if (key == "gpu" || key == "cpu") return key == "gpu" ? d.is_gpu : d.is_cpu;
    // A short number is an index that is out of range, not a model.
    if (number.ptr == key.data() + key.size() && key.size() < 3) return false;
    return contains(lower_case(d.name), key) || contains(lower_case(d.platform_name), key);
  };
  const auto merit = [](const device_state& d) {
    return std::tuple(!d.quirk.last_resort, d.is_gpu, d.is_cpu, d.is_gpu ? d.limits.compute_units : 0);
  };
  device_state* best = nullptr;
  std::string list;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (matches(*all[i]) && (!best || merit(*all[i]) > merit(*best))) best = all[i];
    list += "\n  " + std::to_string(i) + ": " + all[i]->name + " (" + all[i]->platform_name + ")";
  }
  if (best) return *best;
  if (key.empty()) raise("no OpenCL device is reliable enough to be the default; name one with FERRY_DEVICE:" + list);
  raise("FERRY_DEVICE is '" + std::string(wanted) +
        "', which matches no OpenCL device; set it to 'gpu', 'cpu', 'host', an index or part of a name:" + list);
}

[[gnu::visibility("default")]] inline std::atomic<device_state*> chosen_device{nullptr};

inline queue& default_queue_of(device_state& state) {
  std::call_once(state.default_queue_made, [&] { state.default_queue.emplace(access::wrap(state)); });
  return *state.default_queue; // NOLINT(bugprone-unchecked-optional-access): made just above.
}

} // namespace ferry::detail

namespace ferry {

FERRY_API const std::string& device::name() const { return state_->name; }
FERRY_API const std::string& device::platform_name() const { return state_->platform_name; }
FERRY_API bool device::is_gpu() const { return state_->is_gpu; }
FERRY_API bool device::is_host() const { return state_->is_host; }
FERRY_API const device_limits& device::limits() const { return state_->limits; }
FERRY_API const device_features& device::features() const { return state_->features; }
FERRY_API image device::image() const { return state_->chosen_image(); }

FERRY_API std::vector<device> devices() {
  std::vector<device> list;
  for (detail::device_state* state : detail::all_devices()) list.push_back(detail::access::wrap(*state));
  if (list.empty()) list.push_back(host_device());
  return list;
}

FERRY_API device host_device() { return detail::access::wrap(detail::host_state()); }

FERRY_API device default_device() {
  detail::device_state* state = detail::chosen_device.load();
  if (!state)
    detail::chosen_device.compare_exchange_strong(state, &detail::choose_device(detail::setting("FERRY_DEVICE")));
  return detail::access::wrap(*detail::chosen_device.load());
}

FERRY_API void set_default_device(device chosen) { detail::chosen_device = &detail::access::state(chosen); }

FERRY_API queue& default_queue() { return detail::default_queue_of(detail::access::state(default_device())); }

} // namespace ferry
