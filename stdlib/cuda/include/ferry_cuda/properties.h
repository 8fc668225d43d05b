// What a device tells a CUDA program about itself.
#pragma once

#include <stddef.h>

typedef struct CUuuid_st {
  char bytes[16];
} cudaUUID_t;

typedef struct cudaDeviceProp {
  char name[256];
  cudaUUID_t uuid;
  int major, minor, multiProcessorCount, warpSize, clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
  size_t totalGlobalMem, totalConstMem, memPitch;
  size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor, reservedSharedMemPerBlock;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int regsPerBlock, regsPerMultiprocessor, singleToDoublePrecisionPerfRatio;
  size_t textureAlignment, texturePitchAlignment, surfaceAlignment;
  int maxTexture1D, maxTexture1DLinear, maxTexture2D[2], maxTexture2DLinear[3], maxTexture3D[3];
  int maxTexture1DLayered[2], maxTexture2DLayered[3], maxSurface1D, maxSurface2D[2], maxSurface3D[3];
  int deviceOverlap, asyncEngineCount, concurrentKernels, streamPrioritiesSupported, computePreemptionSupported;
  int cooperativeLaunch, cooperativeMultiDeviceLaunch, kernelExecTimeoutEnabled, computeMode;
  int integrated, canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess, pageableMemoryAccess;
  int directManagedMemAccessFromHost, hostNativeAtomicSupported, hostRegisterSupported;
  int canUseHostPointerForRegisteredMem, memoryPoolsSupported;
  int globalL1CacheSupported, localL1CacheSupported, persistingL2CacheMaxSize, accessPolicyMaxWindowSize;
  int ECCEnabled, tccDriver, isMultiGpuBoard, multiGpuBoardGroupID, pciBusID, pciDeviceID, pciDomainID;
} cudaDeviceProp;

// X(the name after cudaDevAttr, number, member of cudaDeviceProp)
#define FERRY_CUDA_ATTRIBUTES(X)                                                                                       \
  X(MaxThreadsPerBlock, 1, maxThreadsPerBlock)                                                                         \
  X(MaxBlockDimX, 2, maxThreadsDim[0])                                                                                 \
  X(MaxBlockDimY, 3, maxThreadsDim[1])                                                                                 \
  X(MaxBlockDimZ, 4, maxThreadsDim[2])                                                                                 \
  X(MaxGridDimX, 5, maxGridSize[0])                                                                                    \
  X(MaxGridDimY, 6, maxGridSize[1])                                                                                    \
  X(MaxGridDimZ, 7, maxGridSize[2])                                                                                    \
  X(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock)                                                                     \
  X(TotalConstantMemory, 9, totalConstMem)                                                                             \
  X(WarpSize, 10, warpSize)                                                                                            \
  X(MaxPitch, 11, memPitch)                                                                                            \
  X(MaxRegistersPerBlock, 12, regsPerBlock)                                                                            \
  X(ClockRate, 13, clockRate)                                                                                          \
  X(TextureAlignment, 14, textureAlignment)                                                                            \
  X(GpuOverlap, 15, deviceOverlap)                                                                                     \
  X(MultiProcessorCount, 16, multiProcessorCount)                                                                      \
  X(KernelExecTimeout, 17, kernelExecTimeoutEnabled)                                                                   \
  X(Integrated, 18, integrated)                                                                                        \
  X(CanMapHostMemory, 19, canMapHostMemory)                                                                            \
  X(ComputeMode, 20, computeMode)                                                                                      \
  X(MaxTexture1DWidth, 21, maxTexture1D)                                                                               \
  X(MaxTexture2DWidth, 22, maxTexture2D[0])                                                                            \
  X(MaxTexture2DHeight, 23, maxTexture2D[1])                                                                           \
  X(ConcurrentKernels, 31, concurrentKernels)                                                                          \
  X(EccEnabled, 32, ECCEnabled)                                                                                        \
  X(PciBusId, 33, pciBusID)                                                                                            \
  X(PciDeviceId, 34, pciDeviceID)                                                                                      \
  X(TccDriver, 35, tccDriver)                                                                                          \
  X(MemoryClockRate, 36, memoryClockRate)                                                                              \
  X(GlobalMemoryBusWidth, 37, memoryBusWidth)                                                                          \
  X(L2CacheSize, 38, l2CacheSize)                                                                                      \
  X(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor)                                                      \
  X(AsyncEngineCount, 40, asyncEngineCount)                                                                            \
  X(UnifiedAddressing, 41, unifiedAddressing)                                                                          \
  X(PciDomainId, 50, pciDomainID)                                                                                      \
  X(TexturePitchAlignment, 51, texturePitchAlignment)                                                                  \
  X(ComputeCapabilityMajor, 75, major)                                                                                 \
  X(ComputeCapabilityMinor, 76, minor)                                                                                 \
  X(StreamPrioritiesSupported, 78, streamPrioritiesSupported)                                                          \
  X(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor)                                                  \
  X(MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor)                                                          \
  X(ManagedMemory, 83, managedMemory)                                                                                  \
  X(IsMultiGpuBoard, 84, isMultiGpuBoard)                                                                              \
  X(HostNativeAtomicSupported, 86, hostNativeAtomicSupported)                                                          \
  X(SingleToDoublePrecisionPerfRatio, 87, singleToDoublePrecisionPerfRatio)                                            \
  X(PageableMemoryAccess, 88, pageableMemoryAccess)                                                                    \
  X(ConcurrentManagedAccess, 89, concurrentManagedAccess)                                                              \
  X(ComputePreemptionSupported, 90, computePreemptionSupported)                                                        \
  X(CanUseHostPointerForRegisteredMem, 91, canUseHostPointerForRegisteredMem)                                          \
  X(CooperativeLaunch, 95, cooperativeLaunch)                                                                          \
  X(CooperativeMultiDeviceLaunch, 96, cooperativeMultiDeviceLaunch)                                                    \
  X(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin)                                                          \
  X(HostRegisterSupported, 99, hostRegisterSupported)                                                                  \
  X(DirectManagedMemAccessFromHost, 101, directManagedMemAccessFromHost)                                               \
  X(MaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)                                                       \
  X(MaxPersistingL2CacheSize, 108, persistingL2CacheMaxSize)                                                           \
  X(ReservedSharedMemoryPerBlock, 111, reservedSharedMemPerBlock)                                                      \
  X(MemoryPoolsSupported, 115, memoryPoolsSupported)

#define FERRY_CUDA_ENUMERATE(name, number, member) cudaDevAttr##name = (number),
enum cudaDeviceAttr { FERRY_CUDA_ATTRIBUTES(FERRY_CUDA_ENUMERATE) };
#undef FERRY_CUDA_ENUMERATE

enum cudaComputeMode {
  cudaComputeModeDefault,
  cudaComputeModeExclusive,
  cudaComputeModeProhibited,
  cudaComputeModeExclusiveProcess
};
