// An OpenCL layer that wraps a real driver. It makes calls fail, and imitates stricter devices.
//
// OPENCL_LAYERS names the library. LAYER_IMITATES holds any of these words:
//   discrete  a GPU with memory of its own, and no shared virtual memory
//   strict    1,024 bytes of arguments, no `double`, groups of at most 16 items, and a watchdog
#pragma once

#include <atomic>
#include <cstddef>

struct layer_state {
  std::atomic<long> calls{0};
  std::atomic<long> failing_call{0}; ///< The value of `calls` at which one fails.
  std::atomic<const char*> failed{nullptr};
  std::atomic<long> live_handles{0};
  std::atomic<std::size_t> bytes_in_use{0}, most_bytes{~std::size_t{0}};
};

layer_state& layer();
