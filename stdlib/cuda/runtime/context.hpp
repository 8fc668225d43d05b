// What the runtime keeps for each device, from its first use until cudaDeviceReset.
#pragma once

#include "device_memory.hpp"
#include "status.hpp"

#include <ferry/runtime/abi/cuda_module.hpp>
#include <ferry/runtime/support/basics.hpp>

#include <unordered_map>

namespace ferry::detail::cuda {

/// A kernel with its symbols' addresses on one device. A replay needs them, and the closure, to stay where they are.
struct bound_kernel : immovable {
  std::mutex mutex; ///< Held from filling the rest until the launch has been enqueued.
  std::vector<const void*> symbols;
  std::vector<std::max_align_t> closure;
  dynamic_shared_memory shared;
  const void** grid = nullptr; ///< Its symbol, if the kernel has one.
  /// How many blocks run at once, by their threads and shared bytes.
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> seats;
};

struct context : immovable {
  context(int number, device_state& device);

  /// Waits for all work, the lambdas' on the default queue too.
  void synchronise();

  const int number;
  const device_info& info;
  /// All streams are this queue, which keeps every order that they could ask for.
  queue work;
  device_blocks memory;
  /// That of a kernel. Every later call gives it.
  std::atomic<cudaError_t> failure{cudaSuccess};
  unsigned flags = 0;
  std::size_t heap_size = std::size_t{8} << 20;

  std::recursive_mutex mutex; ///< For the rest.
  std::unordered_map<const cuda_object*, void*> variables;
  std::unordered_map<const cuda_kernel*, bound_kernel> kernels;
  void* heap = nullptr;
};

/// The default device, and then the others of its name.
const std::vector<device_state*>& visible_devices();

/// Null, `cudaStreamLegacy` or `cudaStreamPerThread`.
inline bool is_default(cudaStream_t stream) { return address_of(stream) <= 2; }

/// These open it if need be, and refuse if a kernel has failed there.
context& context_of(int device);
context& current_context();
/// That of the stream's device.
context& context_of(cudaStream_t stream);

context* context_if_open();
std::vector<context*> open_contexts();
/// The one whose memory has the address; null for the host's.
context* context_with(const void* address);

} // namespace ferry::detail::cuda

struct CUstream_st {
  int device;
  unsigned flags;
};
