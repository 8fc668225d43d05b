// A device's properties. OpenCL gives the limits that can make a launch fail; the rest are those of a usual GPU.
#include "context.hpp"

#include <ferry/runtime/abi/thread_operations.hpp>
#include <ferry/runtime/launch/persistent.hpp>

using namespace ferry::detail;
using namespace ferry::detail::cuda;

namespace {

void describe_blocks(const device_info& info, cudaDeviceProp& p) {
  const auto limited = [](std::size_t own, std::size_t cuda) { return static_cast<int>(std::min(own, cuda)); };
  p.warpSize = warp_size;
  p.multiProcessorCount = groups_can_wait(info) ? static_cast<int>(info.limits.compute_units) : 1;
  p.maxThreadsPerBlock = limited(info.limits.max_group_size, most_cuda_threads);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    p.maxThreadsDim[axis] = limited(info.max_group_shape[axis], axis == 2 ? 64 : most_cuda_threads);
    p.maxGridSize[axis] = axis == 0 ? INT_MAX : 65535;
  }
  p.maxThreadsPerMultiProcessor = 2048;
  p.maxBlocksPerMultiProcessor = info.is_gpu ? 32 : 1;
  p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  // A CPU's driver needs some of its own, and so does the scheduling of threads.
  p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor =
      info.is_cpu ? info.limits.local_memory * 7 / 8 : info.limits.local_memory;
  p.sharedMemPerBlock = std::min<std::size_t>(p.sharedMemPerBlockOptin, 48 << 10);
}

void describe_memory(const device_info& info, cudaDeviceProp& p) {
  p.totalGlobalMem = info.limits.global_memory;
  p.totalConstMem = 64 << 10;
  p.memPitch = INT_MAX;
  p.l2CacheSize = static_cast<int>(std::min<std::size_t>(info.cache_size, INT_MAX));
  p.textureAlignment = p.surfaceAlignment = device_blocks::alignment;
  p.texturePitchAlignment = 32;
  p.maxTexture1DLinear = 1 << 30;
  constexpr int longest_side = 1 << 17;
  p.maxTexture1D = p.maxSurface1D = longest_side;
  for (const std::span<int> sides : std::initializer_list<std::span<int>>{
           p.maxTexture2D, p.maxTexture2DLinear, p.maxTexture3D, p.maxTexture1DLayered, p.maxTexture2DLayered,
           p.maxSurface2D, p.maxSurface3D})
    std::ranges::fill(sides, longest_side);
  p.integrated = info.features.shares_host_memory;
  p.canMapHostMemory = p.unifiedAddressing = p.managedMemory = p.memoryPoolsSupported = 1;
  p.hostRegisterSupported = p.canUseHostPointerForRegisteredMem = 1;
}

cudaDeviceProp properties_of(int device) {
  require(device >= 0 && static_cast<std::size_t>(device) < visible_devices().size(), cudaErrorInvalidDevice);
  const device_info& info = info_of(*visible_devices()[device]);
  cudaDeviceProp p{};
  info.name.copy(p.name, sizeof p.name - 1);
  p.uuid.bytes[0] = static_cast<char>(device);
  p.pciBusID = device;
  // The first with all the functions that the headers have.
  p.major = 8;
  p.clockRate = static_cast<int>(info.megahertz * 1000);
  p.singleToDoublePrecisionPerfRatio = 2;
  p.deviceOverlap = p.asyncEngineCount = p.cooperativeLaunch = 1;
  p.kernelExecTimeoutEnabled = info.features.watchdog;
  describe_blocks(info, p);
  describe_memory(info, p);
  return p;
}

int attribute_in(const cudaDeviceProp& properties, cudaDeviceAttr attribute) {
#define FERRY_READ(name, number, member)                                                                               \
  if (attribute == cudaDevAttr##name) return static_cast<int>(properties.member);
  FERRY_CUDA_ATTRIBUTES(FERRY_READ)
  throw refusal{cudaErrorInvalidValue};
}

} // namespace

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return guarded([&] {
    require(properties);
    *properties = properties_of(device);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return guarded([&] {
    require(value);
    *value = attribute_in(properties_of(device), attribute);
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return guarded([&] {
    require(version);
    *version = CUDART_VERSION;
  });
}
cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
