// The runtime's C++ forms, which take typed pointers, variables and kernels.
#pragma once

#include <cuda_runtime_api.h>

namespace ferry_cuda {
template <class T> void** untyped(T** pointer) { return (void**)pointer; }
template <class T> const void* address_of(const T& symbol) { return (const void*)__builtin_addressof(symbol); }
} // namespace ferry_cuda

template <class T> cudaError_t cudaMalloc(T** memory, size_t size) {
  return ::cudaMalloc(ferry_cuda::untyped(memory), size);
}
template <class T> cudaError_t cudaMallocPitch(T** memory, size_t* pitch, size_t width, size_t height) {
  return ::cudaMallocPitch(ferry_cuda::untyped(memory), pitch, width, height);
}
template <class T> cudaError_t cudaMallocManaged(T** memory, size_t size, unsigned flags = cudaMemAttachGlobal) {
  return ::cudaMallocManaged(ferry_cuda::untyped(memory), size, flags);
}
template <class T> cudaError_t cudaMallocAsync(T** memory, size_t size, cudaStream_t stream) {
  return ::cudaMallocAsync(ferry_cuda::untyped(memory), size, stream);
}
template <class T> cudaError_t cudaHostAlloc(T** memory, size_t size, unsigned flags) {
  return ::cudaHostAlloc(ferry_cuda::untyped(memory), size, flags);
}
template <class T> cudaError_t cudaMallocHost(T** memory, size_t size, unsigned flags = 0) {
  return ::cudaHostAlloc(ferry_cuda::untyped(memory), size, flags);
}
template <class T> cudaError_t cudaHostGetDevicePointer(T** on_device, void* on_host, unsigned flags) {
  return ::cudaHostGetDevicePointer(ferry_cuda::untyped(on_device), on_host, flags);
}
inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return ::cudaEventCreateWithFlags(event, flags);
}

// CUDA 13 names a place where earlier versions take a device's number.
inline cudaError_t cudaMemPrefetchAsync(const void* memory, size_t size, cudaMemLocation place, unsigned,
                                        cudaStream_t stream = 0) {
  return ::cudaMemPrefetchAsync(memory, size, place.type == cudaMemLocationTypeDevice ? place.id : cudaCpuDeviceId,
                                stream);
}
inline cudaError_t cudaMemAdvise(const void* memory, size_t size, cudaMemoryAdvise advice, cudaMemLocation place) {
  return ::cudaMemAdvise(memory, size, advice, place.id);
}

template <class T> cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) {
  return ::cudaGetSymbolAddress(address, ferry_cuda::address_of(symbol));
}
template <class T> cudaError_t cudaGetSymbolSize(size_t* size, const T& symbol) {
  return ::cudaGetSymbolSize(size, ferry_cuda::address_of(symbol));
}
template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t size, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return ::cudaMemcpyToSymbol(ferry_cuda::address_of(symbol), from, size, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t size, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return ::cudaMemcpyFromSymbol(to, ferry_cuda::address_of(symbol), size, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t size, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
  return ::cudaMemcpyToSymbolAsync(ferry_cuda::address_of(symbol), from, size, offset, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t size, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
  return ::cudaMemcpyFromSymbolAsync(to, ferry_cuda::address_of(symbol), size, offset, kind, stream);
}

template <class T>
cudaError_t cudaLaunchKernel(T* kernel, dim3 grid, dim3 block, void** arguments, size_t shared = 0,
                             cudaStream_t stream = 0) {
  return ::cudaLaunchKernel((const void*)kernel, grid, block, arguments, shared, stream);
}
template <class T>
cudaError_t cudaLaunchCooperativeKernel(T* kernel, dim3 grid, dim3 block, void** arguments, size_t shared = 0,
                                        cudaStream_t stream = 0) {
  return ::cudaLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, shared, stream);
}
template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, T* kernel) {
  return ::cudaFuncGetAttributes(attributes, (const void*)kernel);
}
template <class T> cudaError_t cudaFuncSetAttribute(T* kernel, cudaFuncAttribute attribute, int value) {
  return ::cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
template <class T> cudaError_t cudaFuncSetCacheConfig(T* kernel, cudaFuncCache preference) {
  return ::cudaFuncSetCacheConfig((const void*)kernel, preference);
}
template <class T> cudaError_t cudaFuncSetSharedMemConfig(T* kernel, cudaSharedMemConfig banks) {
  return ::cudaFuncSetSharedMemConfig((const void*)kernel, banks);
}
template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, T kernel, int threads, size_t shared) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads, shared);
}
template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, T kernel, int threads, size_t shared,
                                                                   unsigned) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads, shared);
}

/// Suggests 256 threads, with which a kernel may take all the registers that it can use.
template <class T, class Shared>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* blocks, int* threads, T kernel, Shared shared_for,
                                                           int most_threads = 0) {
  int device = 0, units = 0;
  *threads = most_threads > 0 && most_threads < 256 ? most_threads : 256;
  cudaError_t status = ::cudaGetDevice(&device);
  if (status == cudaSuccess) status = ::cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, device);
  for (; status == cudaSuccess; *threads /= 2) {
    status =
        ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, *threads, shared_for(*threads));
    *blocks *= units;
    if (*blocks != 0 || *threads == 1) break;
  }
  return status;
}
template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, T kernel, size_t shared = 0,
                                               int most_threads = 0) {
  return ::cudaOccupancyMaxPotentialBlockSizeVariableSMem(
      blocks, threads, kernel, [shared](int) { return shared; }, most_threads);
}
