#include "own_memory.hpp"

#include "layer.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <span>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace {

cl_icd_dispatch below;
shared_memory offered = shared_memory::none;

constexpr unsigned char garbage = 0xa5;
/// Tests that allocate gigabytes touch little of them, so filling more would be most of their time.
constexpr std::size_t most_garbage = std::size_t{64} << 20;

cl_int refuse(cl_int status, const char* reason) {
  std::fprintf(stderr, "the imitated GPU refuses %s\n", reason);
  return status;
}

std::size_t round_up(std::size_t n, std::size_t step) { return (n + step - 1) / step * step; }

/// One allocation of shared virtual memory. It ends at a page that is never open.
struct shared_block {
  void* from_driver;
  std::span<std::byte> pages;
  std::size_t size;
};

void protect(std::span<std::byte> pages, int access) {
  if (mprotect(pages.data(), pages.size(), access) == 0) return;
  std::perror("the imitated GPU cannot protect its memory");
  std::abort();
}

/// The device's shared virtual memory. It is open only while a command may be running.
class shared_heap {
public:
  void* allocate(cl_context context, cl_svm_mem_flags flags, std::size_t size, std::size_t alignment) {
    const std::size_t page = sysconf(_SC_PAGESIZE), usable = round_up(size, page);
    void* from_driver = below.clSVMAlloc(context, flags, usable + 2 * page, 0);
    if (!from_driver) return nullptr;
    const auto address = reinterpret_cast<std::uintptr_t>(from_driver);
    const std::span pages(static_cast<std::byte*>(from_driver) + (round_up(address, page) - address), usable);
    std::byte* const end = pages.data() + usable;
    std::byte* const start = end - round_up(size, alignment);
    std::memset(start, garbage, std::min(size, most_garbage));
    protect({end, page}, PROT_NONE);

    const std::lock_guard lock(mutex_);
    if (!is_open_) protect(pages, PROT_NONE);
    blocks_[start] = {from_driver, pages, size};
    layer().bytes_in_use += size;
    return start;
  }

  void free(cl_context context, void* start) {
    std::unique_lock lock(mutex_);
    const auto entry = blocks_.extract(static_cast<std::byte*>(start));
    lock.unlock();
    if (!entry) {
      refuse(CL_INVALID_VALUE, "to free what it did not allocate");
      std::abort();
    }
    const shared_block& block = entry.mapped();
    protect({block.pages.data(), block.pages.size() + sysconf(_SC_PAGESIZE)}, PROT_READ | PROT_WRITE);
    std::memset(start, garbage, std::min(block.size, most_garbage));
    layer().bytes_in_use -= block.size;
    below.clSVMFree(context, block.from_driver);
  }

  /// Whether one allocation holds all these bytes.
  bool holds(const void* address, std::size_t size) {
    const auto* start = static_cast<const std::byte*>(address);
    const std::lock_guard lock(mutex_);
    const auto after = blocks_.upper_bound(start);
    if (after == blocks_.begin()) return false;
    const auto& [block_start, block] = *std::prev(after);
    return start + size <= block_start + block.size;
  }

  /// Calls `enqueue(&event)`, and keeps the memory open until that event is over.
  cl_int run(cl_event* done, auto enqueue) {
    std::unique_lock lock(mutex_);
    set_open(true);
    ++being_enqueued_;
    // The call may block.
    lock.unlock();
    cl_event event = nullptr;
    const cl_int status = enqueue(&event);
    lock.lock();
    --being_enqueued_;
    if (status != CL_SUCCESS) return status;
    running_.push_back(event);
    if (!done) return status;
    *done = event;
    return below.clRetainEvent(event);
  }

  /// Any command may reach the memory once a memory object has its storage.
  void keep_open() {
    const std::lock_guard lock(mutex_);
    set_open(true);
    ++being_enqueued_;
  }

  /// The memory that the kernel's launches use besides their arguments.
  void set_list(cl_kernel kernel, std::span<const void* const> pointers) {
    const std::lock_guard lock(mutex_);
    lists_[kernel].assign(pointers.begin(), pointers.end());
  }
  bool has_all_in_list(cl_kernel kernel) {
    std::unique_lock lock(mutex_);
    const std::vector<const void*> list = lists_[kernel];
    lock.unlock();
    return std::ranges::all_of(list, [&](const void* pointer) { return holds(pointer, 0); });
  }

  void close_if_idle() {
    const std::lock_guard lock(mutex_);
    std::erase_if(running_, release_if_over);
    if (running_.empty() && being_enqueued_ == 0) set_open(false);
  }

private:
  static bool release_if_over(cl_event event) {
    cl_int progress = CL_QUEUED;
    below.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress, &progress, nullptr);
    if (progress > CL_COMPLETE) return false;
    below.clReleaseEvent(event);
    return true;
  }

  void set_open(bool open) {
    if (is_open_ == open) return;
    is_open_ = open;
    for (const auto& [start, block] : blocks_) protect(block.pages, open ? PROT_READ | PROT_WRITE : PROT_NONE);
  }

  std::mutex mutex_;
  std::map<const std::byte*, shared_block> blocks_;
  std::map<cl_kernel, std::vector<const void*>> lists_;
  std::vector<cl_event> running_;
  int being_enqueued_ = 0;
  bool is_open_ = false;
};

/// The host's addresses of mapped buffers, which is how OpenCL gives pinned memory.
class pinned_memory {
public:
  void add(const void* start, std::size_t size) {
    const std::lock_guard lock(mutex_);
    sizes_[static_cast<const std::byte*>(start)] = size;
  }
  void remove(const void* start) {
    const std::lock_guard lock(mutex_);
    sizes_.erase(static_cast<const std::byte*>(start));
  }
  void count_transfer(const void* host, std::size_t size) {
    const auto* start = static_cast<const std::byte*>(host);
    const std::lock_guard lock(mutex_);
    const auto after = sizes_.upper_bound(start);
    if (after == sizes_.begin()) return;
    const auto& [mapped_start, mapped_size] = *std::prev(after);
    if (start < mapped_start + mapped_size) layer().pinned_bytes_moved += size;
  }

private:
  std::mutex mutex_;
  std::map<const std::byte*, std::size_t> sizes_;
};

// Handles are released as the process ends, so these are never destroyed.
shared_heap& heap = *new shared_heap;
pinned_memory& pinned = *new pinned_memory;

cl_int CL_API_CALL device_info(cl_device_id device, cl_device_info question, std::size_t room, void* to,
                               std::size_t* size) {
  const cl_bitfield capabilities = offered == shared_memory::coarse ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0;
  switch (question) {
  case CL_DEVICE_TYPE: return answer_with(cl_device_type{CL_DEVICE_TYPE_GPU}, room, to, size);
  case CL_DEVICE_HOST_UNIFIED_MEMORY: return answer_with(cl_bool{CL_FALSE}, room, to, size);
  case CL_DEVICE_SVM_CAPABILITIES: return answer_with(capabilities, room, to, size);
  default: return below.clGetDeviceInfo(device, question, room, to, size);
  }
}

// Buffers.

cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host, cl_int* status) {
  if ((flags & CL_MEM_USE_HOST_PTR) != 0 && heap.holds(host, size)) {
    heap.keep_open();
  } else if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    const cl_int refusal = refuse(CL_INVALID_HOST_PTR, "to use the host's memory in place");
    if (status) *status = refusal;
    return nullptr;
  }
  if (host || size > most_garbage) return below.clCreateBuffer(context, flags, size, host, status);
  std::vector<unsigned char> contents(size, garbage);
  return below.clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, size, contents.data(), status);
}

void* CL_API_CALL map_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, cl_map_flags flags,
                             std::size_t offset, std::size_t size, cl_uint waits, const cl_event* events,
                             cl_event* done, cl_int* status) {
  void* host = below.clEnqueueMapBuffer(queue, memory, blocks, flags, offset, size, waits, events, done, status);
  if (host) pinned.add(host, size);
  return host;
}

cl_int CL_API_CALL unmap_buffer(cl_command_queue queue, cl_mem memory, void* host, cl_uint waits,
                                const cl_event* events, cl_event* done) {
  pinned.remove(host);
  return below.clEnqueueUnmapMemObject(queue, memory, host, waits, events, done);
}

cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, std::size_t offset,
                               std::size_t size, void* host, cl_uint waits, const cl_event* events, cl_event* done) {
  pinned.count_transfer(host, size);
  return below.clEnqueueReadBuffer(queue, memory, blocks, offset, size, host, waits, events, done);
}

cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, std::size_t offset,
                                std::size_t size, const void* host, cl_uint waits, const cl_event* events,
                                cl_event* done) {
  pinned.count_transfer(host, size);
  return below.clEnqueueWriteBuffer(queue, memory, blocks, offset, size, host, waits, events, done);
}

// Shared virtual memory.

void* CL_API_CALL allocate_shared(cl_context context, cl_svm_mem_flags flags, std::size_t size, cl_uint alignment) {
  constexpr std::size_t usual_alignment = 128;
  if (offered == shared_memory::none || (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0) return nullptr;
  if (size == 0 || layer().bytes_in_use + size > layer().most_bytes) return nullptr;
  return heap.allocate(context, flags, size, std::max<std::size_t>(alignment, usual_alignment));
}

void CL_API_CALL free_shared(cl_context context, void* start) {
  if (start) heap.free(context, start);
}

cl_int CL_API_CALL set_pointer_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
  if (pointer && !heap.holds(pointer, 0)) return refuse(CL_INVALID_ARG_VALUE, "a host pointer as an argument");
  return below.clSetKernelArgSVMPointer(kernel, index, pointer);
}

cl_kernel CL_API_CALL create_kernel(cl_program program, const char* name, cl_int* status) {
  cl_kernel kernel = below.clCreateKernel(program, name, status);
  heap.set_list(kernel, {});
  return kernel;
}

cl_int CL_API_CALL list_pointers(cl_kernel kernel, cl_kernel_exec_info what, std::size_t size, const void* value) {
  if (what != CL_KERNEL_EXEC_INFO_SVM_PTRS) return refuse(CL_INVALID_OPERATION, "to share all the host's memory");
  const std::span pointers(static_cast<const void* const*>(value), size / sizeof(void*));
  heap.set_list(kernel, pointers);
  for (const void* pointer : pointers)
    if (!heap.holds(pointer, 0)) return refuse(CL_INVALID_VALUE, "a host pointer among those that a kernel follows");
  return below.clSetKernelExecInfo(kernel, what, size, value);
}

cl_int CL_API_CALL copy_shared(cl_command_queue queue, cl_bool blocks, void* to, const void* from, std::size_t size,
                               cl_uint waits, const cl_event* events, cl_event* done) {
  for (const void* side : {from, static_cast<const void*>(to)}) {
    if (heap.holds(side, 1) && !heap.holds(side, size)) return refuse(CL_INVALID_VALUE, "a copy past its memory's end");
    pinned.count_transfer(side, size);
  }
  return heap.run(done, [&](cl_event* event) {
    return below.clEnqueueSVMMemcpy(queue, blocks, to, from, size, waits, events, event);
  });
}

cl_int CL_API_CALL fill_shared(cl_command_queue queue, void* to, const void* pattern, std::size_t pattern_size,
                               std::size_t size, cl_uint waits, const cl_event* events, cl_event* done) {
  if (!heap.holds(to, size)) return refuse(CL_INVALID_VALUE, "to fill memory that is not its own");
  return heap.run(done, [&](cl_event* event) {
    return below.clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, waits, events, event);
  });
}

cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                          const std::size_t* items, const std::size_t* group, cl_uint waits, const cl_event* events,
                          cl_event* done) {
  if (!heap.has_all_in_list(kernel)) return refuse(CL_INVALID_OPERATION, "a kernel whose list names freed memory");
  return heap.run(done, [&](cl_event* event) {
    return below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, waits, events, event);
  });
}

cl_int CL_API_CALL finish(cl_command_queue queue) {
  const cl_int status = below.clFinish(queue);
  heap.close_if_idle();
  return status;
}

cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event* events) {
  const cl_int status = below.clWaitForEvents(count, events);
  heap.close_if_idle();
  return status;
}

} // namespace

void imitate_own_memory(cl_icd_dispatch& calls, shared_memory kind) {
  below = calls;
  offered = kind;
  calls.clGetDeviceInfo = device_info;
  calls.clCreateBuffer = create_buffer;
  calls.clEnqueueMapBuffer = map_buffer;
  calls.clEnqueueUnmapMemObject = unmap_buffer;
  calls.clEnqueueReadBuffer = read_buffer;
  calls.clEnqueueWriteBuffer = write_buffer;
  calls.clSVMAlloc = allocate_shared;
  calls.clSVMFree = free_shared;
  calls.clSetKernelArgSVMPointer = set_pointer_argument;
  calls.clSetKernelExecInfo = list_pointers;
  if (kind == shared_memory::none) return;
  calls.clEnqueueSVMMemcpy = copy_shared;
  calls.clEnqueueSVMMemFill = fill_shared;
  calls.clEnqueueNDRangeKernel = launch;
  calls.clCreateKernel = create_kernel;
  calls.clFinish = finish;
  calls.clWaitForEvents = wait_for_events;
}
