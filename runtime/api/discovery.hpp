// Finds the OpenCL devices, and chooses the default one.
#pragma once

#include <ferry/runtime/api/shutdown.hpp>
#include <ferry/runtime/backend/opencl/device.hpp>

#include <cctype>
#include <charconv>
#include <tuple>

namespace ferry::detail {

/// It lives until the process ends.
[[gnu::cold]] inline device_state* new_device(std::unique_ptr<backend> driver) {
  auto* made = new device_state(std::move(driver), trace_file::instance());
  if (made->info.host_memory == host_access::copy) some_device_has_own_memory = true;
  return made;
}

[[gnu::cold]] inline void end_background_builds_in_children() {
  // A child must not find it half made.
  background_builds::instance();
  if (pthread_atfork(nullptr, nullptr, [] { background_builds::instance().forget_threads(); }) != 0)
    raise("cannot register a handler for fork");
}

[[gnu::cold]] inline std::vector<device_state*> discover() {
  watch_for_forks();
  end_background_builds_in_children();
  drivers = driver_phase::running;
  std::vector<std::unique_ptr<backend>> found = find_opencl_devices();
  watch_for_exit();
  std::vector<device_state*> all;
  all.reserve(found.size());
  for (std::unique_ptr<backend>& driver : found) {
    device_state* const next = new_device(std::move(driver));
    // Loaders list platforms in the order of a directory. GPUs come first, and a platform's devices keep their order.
    const auto comes_before = [&](const device_state* a, const device_state* b) {
      return a->info.is_gpu != b->info.is_gpu ? a->info.is_gpu : a->info.platform_name < b->info.platform_name;
    };
    all.insert(std::upper_bound(all.begin(), all.end(), next, comes_before), next);
  }
  return all;
}

/// `known_devices` also has those that the program has made from contexts of its own.
FERRY_DETAIL_SHARED inline std::atomic<const std::vector<device_state*>*> found_devices{nullptr};

FERRY_DETAIL_SHARED inline const std::vector<device_state*>& opencl_devices() {
  if (const std::vector<device_state*>* known = found_devices) return *known;
  if (drivers == driver_phase::inherited)
    raise("a child of fork cannot use the drivers that its parent was loading; use ferry::host_device()");
  const runtime_scope own_allocations;
  static const auto* const found = known_devices = new std::vector<device_state*>(discover());
  found_devices = found;
  return *found;
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

/// `key` is a value of FERRY_DEVICE in lower case, and the device is number `index` of `count`.
inline bool matches(const std::string& key, const device_info& device, std::size_t index, std::size_t count) {
  if (key.empty()) return !device.traits.last_resort;
  if (key == "gpu") return device.is_gpu;
  if (key == "cpu") return device.is_cpu;
  std::size_t number = 0;
  const auto [end, problem] = std::from_chars(key.data(), key.data() + key.size(), number);
  // A short number is an index even if it is out of range; a long one may be a model.
  const bool is_number = problem == std::errc{} && end == key.data() + key.size();
  if (is_number && (number < count || key.size() < 3)) return number == index;
  return contains(lower_case(device.name), key) || contains(lower_case(device.platform_name), key);
}

inline auto merit_of(const device_info& device) {
  return std::tuple(!device.traits.last_resort, device.is_gpu, device.is_gpu && !device.is_integrated, device.is_cpu,
                    device.is_gpu ? device.limits.compute_units : 0);
}

/// `wanted` is a value of FERRY_DEVICE. Null for the host.
[[gnu::cold]] inline device_state* choose_device(std::string_view wanted) {
  const std::string key = lower_case(wanted);
  // No driver is loaded then, so none can disturb a debugger or a sanitizer.
  if (key == "host") return nullptr;
  const std::vector<device_state*>& all = opencl_devices();
  if (all.empty()) {
    const std::string advice =
        "install your GPU's OpenCL driver, or one for the CPU such as PoCL (Debian's package pocl-opencl-icd)";
    if (!key.empty()) raise({"FERRY_DEVICE is '", wanted, "', but no OpenCL device was found; ", advice});
    static std::atomic_flag said;
    if (!said.test_and_set()) report({"no OpenCL device was found, so kernels run on the host; ", advice});
    return nullptr;
  }

  device_state* best = nullptr;
  std::string list;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const device_info& next = all[i]->info;
    if (matches(key, next, i, all.size()) && (!best || merit_of(next) > merit_of(best->info))) best = all[i];
    list += join({"\n  ", i, ": ", next.name, " (", next.platform_name, ")"});
  }
  if (best) return best;
  if (key.empty()) raise({"no OpenCL device is reliable enough to be the default; name one with FERRY_DEVICE:", list});
  raise({"FERRY_DEVICE is '", wanted,
         "', which matches no OpenCL device; set it to 'gpu', 'cpu', 'host', an index or part of a name:", list});
}

FERRY_DETAIL_SHARED inline std::atomic<device_state*> chosen_device{nullptr};

[[gnu::cold, gnu::noinline]] inline device_state& choose_default_device() {
  if (!chosen_device) {
    device_state* found = choose_device(setting("FERRY_DEVICE"));
    device_state* none_yet = nullptr;
    chosen_device.compare_exchange_strong(none_yet, found ? found : &host_state());
  }
  device_state& chosen = *chosen_device;
  if (drivers != driver_phase::shut_down || chosen.info.is_host) return chosen;
  report("the process is ending and the drivers have shut down, so kernels now run on the host");
  chosen_device = &host_state();
  return host_state();
}

inline device_state& default_of_all_devices() {
  device_state* chosen = chosen_device.load(std::memory_order_acquire);
  return chosen && !drivers_are_gone() ? *chosen : choose_default_device();
}

} // namespace ferry::detail
