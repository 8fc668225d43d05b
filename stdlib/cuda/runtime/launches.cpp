// Launches, and what a program may ask about a kernel.
#include "host_memory.hpp"
#include "modules.hpp"

#include <ferry/detail/grid_protocol.hpp>
#include <ferry/detail/memory.hpp>
#include <ferry/detail/primitives.hpp>
#include <ferry/runtime/abi/thread_operations.hpp>

#include <chrono>

using namespace ferry::detail;
using namespace ferry::detail::cuda;
using start = cuda_closure_head::start;

namespace {

struct configuration {
  dim3 grid, block;
  std::size_t shared;
  cudaStream_t stream;

  std::size_t blocks() const { return std::size_t{grid.x} * grid.y * grid.z; }
  std::size_t threads() const { return std::size_t{block.x} * block.y * block.z; }
};

/// An argument of a launch may launch too. They need no destructor, so that a global's can launch.
thread_local std::array<configuration, 8> configurations;
thread_local std::size_t pushed = 0;

/// CUDA's own limits. Ferry reports those of the device.
void check(const configuration& launch) {
  constexpr unsigned most_rows = 65535, deepest_block = 64;
  const dim3 grid = launch.grid, block = launch.block;
  require(launch.blocks() != 0 && grid.x <= INT_MAX && grid.y <= most_rows && grid.z <= most_rows,
          cudaErrorInvalidConfiguration);
  require(std::max(block.x, block.y) <= most_cuda_threads && block.z <= deepest_block && launch.threads() != 0 &&
              launch.threads() <= most_cuda_threads,
          cudaErrorInvalidConfiguration);
}

/// `arguments` is null for a probe. Returns how many blocks that has found running at once.
std::size_t enqueue(context& own, const found_kernel& kernel, const configuration& launch, void** arguments,
                    cuda_closure_head head) {
  bound_kernel& bound = bind(own, kernel);
  const std::lock_guard lock(bound.mutex);
  const std::span closure = std::as_writable_bytes(std::span(bound.closure));
  if (!arguments) std::ranges::fill(closure, std::byte{});
  std::memcpy(closure.data(), &head, sizeof head);
  if (arguments)
    for (const byte_span place : kernel.code->parameters)
      std::memcpy(&closure[place.begin], *arguments++, place.end - place.begin);
  host_blocks::instance().map_all_in(closure);
  bound.shared.size = launch.shared;

  std::optional<scratch<grid_state>> grid;
  if (bound.grid) *bound.grid = grid.emplace(own.work, 1, zeroed{}).data();
  const kernel_image image{kernel.code->image.data(), bound.symbols.data()};
  launch_request request{launch_kind::items,
                         {launch.grid.x, launch.grid.y, launch.grid.z},
                         {launch.block.x, launch.block.y, launch.block.z}};
  // Blocks that wait for each other must be one piece.
  if (head.how != start::plain) request.time_slice.emplace(0);
  request.image = &image;
  request.closure = closure.data();
  enqueue_kernel(access::state(own.work), request);
  return head.how == start::probe ? read_back(own.work, &grid->data()->groups) : 0;
}

/// Polls that take seconds on a CPU, and minutes on a GPU.
constexpr unsigned most_patience = 1U << 29;

/// Blocks start late on a busy device, so the probe waits longer as long as some compute unit seems to have none.
std::size_t probe_seats(context& own, const found_kernel& kernel, const configuration& probe, unsigned patience) {
  using clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds longest_wait{200};
  constexpr unsigned growth = 8;
  std::size_t found = enqueue(own, kernel, probe, nullptr, {start::probe, patience});
  const clock::time_point deadline = clock::now() + longest_wait;
  while (found < own.info.limits.compute_units && patience < most_patience && clock::now() < deadline)
    found = std::max(found, enqueue(own, kernel, probe, nullptr, {start::probe, patience *= growth}));
  return found;
}

/// How many blocks run at once. It is found by trial for a kernel that could hang otherwise, and else an estimate.
std::size_t seats_for(context& own, const found_kernel& kernel, dim3 block, std::size_t shared) {
  configuration probe{1, block, shared, nullptr};
  const persistent_shape shape = shape_for_persistent(access::state(own.work), probe.threads());
  if (kernel.code->shared_bytes + shared > own.info.limits.local_memory) return 0;
  bound_kernel& bound = bind(own, kernel);
  // Each of a CPU's threads takes one block, sooner or later.
  if (!bound.grid || shape.groups == 1 || own.info.is_cpu) return shape.groups;
  const std::lock_guard lock(own.mutex);
  std::size_t& known = bound.seats[{probe.threads(), shared}];
  probe.grid.x = static_cast<unsigned>(shape.groups);
  constexpr unsigned more_patience = 16;
  if (known == 0) known = probe_seats(own, kernel, probe, more_patience * shape.patience);
  return known;
}

cudaError_t launch_with(const void* stub, const configuration& launch, void** arguments, start how) {
  return guarded(cudaErrorLaunchOutOfResources, [&] {
    context& own = context_of(launch.stream);
    const found_kernel kernel = find_kernel(stub);
    check(launch);
    require(arguments || kernel.code->parameters.empty());
    cuda_closure_head head{how};
    if (how == start::cooperative) {
      require(launch.blocks() <= seats_for(own, kernel, launch.block, launch.shared),
              cudaErrorCooperativeLaunchTooLarge);
      // The blocks are known to fit, and only other work can be in their way.
      head.patience = most_patience;
    }
    enqueue(own, kernel, launch, arguments, head);
  });
}

} // namespace

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void* stream) {
  if (pushed == configurations.size()) return last_error() = cudaErrorInvalidConfiguration;
  configurations[pushed++] = {grid, block, shared, static_cast<cudaStream_t>(stream)};
  return 0;
}

extern "C" int __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, cudaStream_t* stream) {
  const configuration& last = configurations[--pushed];
  *grid = last.grid;
  *block = last.block;
  *shared = last.shared;
  *stream = last.stream;
  return 0;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                             cudaStream_t stream) {
  return launch_with(kernel, {grid, block, shared, stream}, arguments, start::plain);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                                        cudaStream_t stream) {
  return launch_with(kernel, {grid, block, shared, stream}, arguments, start::cooperative);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads, size_t shared) {
  return guarded(cudaErrorLaunchOutOfResources, [&] {
    require(blocks && threads > 0);
    context& own = current_context();
    const std::size_t units = groups_can_wait(access::state(own.work)) ? own.info.limits.compute_units : 1;
    const bool fits = static_cast<unsigned>(threads) <= most_cuda_threads;
    *blocks = fits ? static_cast<int>(seats_for(own, find_kernel(kernel), threads, shared) / units) : 0;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return guarded([&] {
    require(attributes);
    const ferry::device_limits& limits = current_context().info.limits;
    const std::size_t shared = find_kernel(kernel).code->shared_bytes;
    *attributes = {};
    attributes->sharedSizeBytes = shared;
    attributes->maxThreadsPerBlock = static_cast<int>(std::min<std::size_t>(limits.max_group_size, most_cuda_threads));
    attributes->maxDynamicSharedSizeBytes =
        static_cast<int>(limits.local_memory - std::min(shared, limits.local_memory));
    attributes->ptxVersion = attributes->binaryVersion = 80;
    attributes->preferredShmemCarveout = cudaSharedmemCarveoutDefault;
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return guarded(cudaErrorInvalidValue, [&] {
    const device_info& info = current_context().info;
    const std::size_t wanted = find_kernel(kernel).code->shared_bytes + static_cast<std::size_t>(value);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && wanted > info.limits.local_memory)
      info.fail({"a block can have ", info.limits.local_memory, " bytes of shared memory, not ", wanted});
  });
}
