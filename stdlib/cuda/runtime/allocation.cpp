// The calls that get and free memory.
#include "host_memory.hpp"

#include <ferry/runtime/support/process.hpp>

using namespace ferry::detail;
using namespace ferry::detail::cuda;
using kind = host_blocks::kind;

namespace {

cudaError_t allocate_with(void** memory, std::size_t size, auto allocate) {
  return guarded(cudaErrorMemoryAllocation, [&] {
    require(memory);
    *memory = nullptr;
    context& own = current_context();
    if (size != 0) *memory = allocate(own);
  });
}

/// A global's destructor may free memory after the drivers have gone, and taken it with them.
cudaError_t free_with(auto release) { return drivers == driver_phase::shut_down ? cudaSuccess : guarded(release); }

void wait_for_all_devices() {
  for (context* one : open_contexts()) context_of(one->number).synchronise();
}

std::size_t product_or_too_much(std::size_t a, std::size_t b) {
  std::size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? ~std::size_t{0} : product;
}

} // namespace

cudaError_t cudaMalloc(void** memory, size_t size) {
  return allocate_with(memory, size, [&](context& own) { return own.memory.allocate(size); });
}

cudaError_t cudaMallocAsync(void** memory, size_t size, cudaStream_t stream) {
  return allocate_with(memory, size, [&](context&) { return context_of(stream).memory.allocate(size, true); });
}

cudaError_t cudaMallocPitch(void** memory, size_t* pitch, size_t width, size_t height) {
  constexpr std::size_t row_alignment = 128;
  if (!pitch) return last_error() = cudaErrorInvalidValue;
  *pitch = round_up(width, row_alignment);
  return cudaMalloc(memory, product_or_too_much(*pitch, height));
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
  if (!memory) return last_error() = cudaErrorInvalidValue;
  *memory = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, product_or_too_much(extent.height, extent.depth));
}

cudaError_t cudaMallocManaged(void** memory, size_t size, unsigned) {
  return allocate_with(memory, size, [&](const context& own) {
    void* const start = allocate_managed(size, device_blocks::alignment);
    require(start, cudaErrorMemoryAllocation);
    // As on a GPU, a new block is clear. A large one has new pages.
    constexpr std::size_t largest_cleared = std::size_t{1} << 20;
    if (size <= largest_cleared) std::memset(start, 0, size);
    host_blocks::instance().add(start, {size, kind::managed, own.number});
    return start;
  });
}

cudaError_t cudaFree(void* memory) {
  return free_with([&] {
    current_context();
    if (!memory) return;
    if (context* owner = context_with(memory)) {
      owner->synchronise();
      return require(owner->memory.free(memory));
    }
    wait_for_all_devices();
    require(host_blocks::instance().free(memory, kind::managed));
  });
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t) {
  return free_with([&] {
    context* const owner = context_with(memory);
    require(!memory || (owner && owner->memory.free(memory)));
  });
}

cudaError_t cudaHostAlloc(void** memory, size_t size, unsigned flags) {
  return allocate_with(memory, size, [&](const context& own) {
    void* const start = allocate_pinned(access::state(own.work), size, device_blocks::alignment);
    host_blocks::instance().add(start, {size, kind::pinned, own.number});
    if ((flags & cudaHostAllocMapped) != 0) host_blocks::instance().map(start);
    return start;
  });
}
cudaError_t cudaMallocHost(void** memory, size_t size) { return cudaHostAlloc(memory, size, cudaHostAllocDefault); }

cudaError_t cudaFreeHost(void* memory) {
  return free_with([&] {
    if (!memory) return;
    wait_for_all_devices();
    require(host_blocks::instance().free(memory, kind::pinned));
  });
}

cudaError_t cudaHostRegister(void* memory, size_t size, unsigned) {
  return guarded([&] {
    require(memory && size != 0);
    host_blocks::instance().add(memory, {size, kind::registered, current_context().number});
  });
}

cudaError_t cudaHostUnregister(void* memory) {
  return free_with([&] {
    wait_for_all_devices();
    require(host_blocks::instance().free(memory, kind::registered), cudaErrorHostMemoryNotRegistered);
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned) {
  return guarded([&] {
    require(on_device && host_blocks::instance().map(on_host));
    *on_device = on_host;
  });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return guarded([&] {
    require(available && total);
    const context& own = current_context();
    *total = own.info.limits.global_memory;
    // Programs ask in order to allocate most of it at once.
    *available =
        std::min(*total - std::min(own.memory.bytes_in_use(), *total), own.info.limits.max_allocation / 64 * 63);
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* memory) {
  return guarded([&] {
    require(attributes);
    void* const address = const_cast<void*>(memory);
    if (const context* owner = context_with(memory))
      *attributes = {cudaMemoryTypeDevice, owner->number, address, nullptr};
    else if (const std::optional block = host_blocks::instance().find(memory))
      *attributes = {block->is == kind::managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost, block->device, address,
                     address};
    else
      *attributes = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, address};
  });
}

cudaError_t cudaMemPrefetchAsync(const void* memory, size_t size, int device, cudaStream_t) {
  return guarded([&] {
    const ferry::queue& target = device == cudaCpuDeviceId ? default_queue_of(host_state()) : context_of(device).work;
    prefetch_bytes(access::state(target), {memory, size});
  });
}
