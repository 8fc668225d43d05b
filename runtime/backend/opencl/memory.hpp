// The kinds of memory that an OpenCL driver gives.
#pragma once

#include <ferry/runtime/backend/backend.hpp>
#include <ferry/runtime/backend/opencl/handles.hpp>

#include <algorithm>
#include <sys/mman.h>

namespace ferry::detail {

/// Shared virtual memory, which has host addresses of its own.
struct svm_memory final : device_memory {
  ~svm_memory() override {
    view.reset();
    if (argument.shared && !drivers_are_gone()) clSVMFree(context, argument.shared);
  }

  cl_context context = nullptr;
  mutable memory_handle view; ///< See `as_object`.
};

/// A memory object, and a reservation of host addresses that cannot be read.
struct object_memory final : device_memory {
  ~object_memory() override {
    if (!addresses.empty()) munmap(as_pointer(addresses.begin), addresses.size() + slack);
  }

  memory_handle object;
};

/// A memory object over the host's own bytes.
struct wrapped_memory final : device_memory {
  memory_handle object;
  void* mapped = nullptr;
};

/// A memory object that stays mapped.
struct mapped_memory final : pinned_memory {
  memory_handle object;
};

inline cl_mem object_of(const device_memory& memory) { return static_cast<cl_mem>(memory.argument.object); }

/// For shared virtual memory, a memory object that has the same storage.
inline cl_mem as_object(const device_info& device, const device_memory& memory) {
  if (cl_mem object = object_of(memory)) return object;
  const auto& shared = static_cast<const svm_memory&>(memory);
  if (!shared.view)
    shared.view =
        create<memory_handle>(device, "clCreateBuffer", clCreateBuffer, shared.context,
                              CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, memory.addresses.size(), memory.argument.shared);
  return shared.view.get();
}

/// Gives a memory object its host addresses. Null if the process has none left.
inline std::unique_ptr<device_memory> with_addresses(memory_handle object, std::size_t size) {
  auto memory = std::make_unique<object_memory>();
  void* start =
      mmap(nullptr, size + device_memory::slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  memory->addresses = interval::of({start, size});
  memory->argument = {object.get(), nullptr, new_id()};
  memory->object = std::move(object);
  return memory;
}

inline std::unique_ptr<device_memory> allocate_svm(cl_context context, std::size_t size, std::size_t padded) {
  auto memory = std::make_unique<svm_memory>();
  memory->context = context;
  memory->argument = {nullptr, clSVMAlloc(context, CL_MEM_READ_WRITE, padded, 0), new_id()};
  if (!memory->argument.shared) return nullptr;
  memory->addresses = interval::of({memory->argument.shared, size});
  return memory;
}

inline std::unique_ptr<device_memory> allocate_object(const device_info& device, cl_context context, std::size_t size,
                                                      std::size_t padded) {
  // A CPU driver that allocates lazily cannot report a failure.
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (device.is_cpu ? CL_MEM_ALLOC_HOST_PTR : 0);
  cl_int status = CL_SUCCESS;
  memory_handle object(clCreateBuffer(context, flags, padded, nullptr, &status));
  if (is_out_of_memory(status)) return nullptr;
  check(device, status, "clCreateBuffer");
  return with_addresses(std::move(object), size);
}

/// Null if the driver is out of memory.
inline std::unique_ptr<device_memory> allocate_memory(const device_info& device, cl_context context, std::size_t size) {
  const std::size_t wanted = device.exact_memory ? round_up(size, 4) : size + device_memory::slack;
  const std::size_t padded = std::min(wanted, device.limits.max_allocation);
  return device.features.shared_virtual_memory ? allocate_svm(context, size, padded)
                                               : allocate_object(device, context, size, padded);
}

inline std::unique_ptr<device_memory> wrap_memory(const device_info& device, cl_context context, interval bytes,
                                                  bool is_written) {
  auto memory = std::make_unique<wrapped_memory>();
  const cl_mem_flags flags = CL_MEM_USE_HOST_PTR | (is_written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY);
  memory->object = create<memory_handle>(device, "clCreateBuffer", clCreateBuffer, context, flags, bytes.size(),
                                         as_pointer(bytes.begin));
  memory->addresses = bytes;
  memory->argument = {memory->object.get(), nullptr, new_id()};
  return memory;
}

} // namespace ferry::detail
