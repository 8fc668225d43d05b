#include "commands.hpp"

#include <ferry/ferry.hpp>

#include <iostream>

void ferry::tools::describe_device(const ferry::device& device) {
  const ferry::device_limits& limits = device.limits();
  const ferry::device_features& has = device.features();
  std::cout << "   platform:      " << device.platform_name() << (device.is_gpu() ? " (GPU)" : "")
            << "\n   driver:        " << detail::info_of(detail::access::state(device)).driver_version
            << "\n   features:     ";
  const char* separator = " ";
  for (const auto& [present, name] : {std::pair{has.spirv, "SPIR-V"},
                                      {!device.is_host(), "OpenCL C"},
                                      {has.fp64, "double"},
                                      {has.atomics64, "64-bit atomics"},
                                      {has.sub_groups, "sub-groups"},
                                      {has.shared_virtual_memory, "shared virtual memory"},
                                      {has.shares_host_memory, "no copies"},
                                      {has.watchdog, "watchdog"}})
    if (present) std::cout << std::exchange(separator, ", ") << name;
  std::cout << "\n   memory:        " << (limits.global_memory >> 20) << " MiB, " << (limits.max_allocation >> 20)
            << " MiB in one buffer, " << (limits.local_memory >> 10) << " KiB local\n   group size:    up to "
            << limits.max_group_size << "\n";
  try {
    const ferry::image image = device.image();
    std::cout << "   image:         " << to_string(image) << "\n";
    ferry::queue q(device);
    const std::size_t groups = ferry::occupancy(q, [](ferry::grid g) { g.sync(); });
    std::cout << "   compute units: " << limits.compute_units << "; discovered occupancy: " << groups << " groups\n";
  } catch (const ferry::error& problem) {
    std::cout << "   cannot run:    " << problem.what() << "\n";
  }
}

int ferry::tools::list_devices() {
  const std::vector<ferry::device> all = ferry::devices();
  std::optional<ferry::device> chosen;
  try {
    chosen = ferry::default_device();
  } catch (const ferry::error& problem) {
    std::cerr << "ferry: " << problem.what() << "\n";
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::cout << i << ": " << all[i].name() << (all[i] == chosen ? "  [default]" : "") << "\n";
    describe_device(all[i]);
  }
  if (!all[0].is_host())
    std::cout << "host: CPU threads, for debuggers and sanitizers" << (chosen == host_device() ? "  [default]" : "")
              << "\n";
  return 0;
}
