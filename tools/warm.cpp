// `ferry warm`: fills the program cache for the default device.
#include "commands.hpp"
#include "descriptors.hpp"

#include <ferry/ferry.hpp>
#include <ferry/runtime/support/settings.hpp>

#include <atomic>
#include <future>
#include <iostream>
#include <thread>

std::size_t ferry::tools::warm(std::string_view bytes) {
  if (detail::number_setting("FERRY_CACHE_SIZE", 1, "a number of MiB") == 0 || detail::cache_folder().empty())
    throw error("there is no cache to fill: FERRY_CACHE_SIZE is 0, or neither FERRY_CACHE_DIR nor HOME is set");
  const std::vector<found_kernel> kernels = find_kernels(bytes);
  if (kernels.empty()) return 0;
  const device chosen = default_device();
  if (chosen.is_host())
    throw error("the default device is the host, which builds nothing; choose one with FERRY_DEVICE");

  std::atomic<std::size_t> next{0};
  const auto build_some = [&] {
    for (std::size_t i = next++; i < kernels.size(); i = next++)
      detail::build_kernel(detail::access::state(default_queue()), kernels[i].bytes);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::thread::hardware_concurrency())
    helpers.push_back(std::async(std::launch::async, build_some));
  build_some();
  for (std::future<void>& one : helpers) one.get();

  const detail::statistics done = detail::current_statistics();
  std::cout << kernels.size() << " kernels on " << chosen.name() << ": " << done.programs_built
            << " programs built, and " << done.programs_loaded << " found in the cache\n";
  return kernels.size();
}
