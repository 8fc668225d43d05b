// A queue's commands to the driver.
#pragma once

#include <ferry/runtime/queue_state.hpp>

namespace ferry::detail {

inline void queue_state::trace_command(const char* name, const allocation& memory, std::size_t size) {
  if (device.trace && !is_own(memory)) times.end(name, "transfer", json::object({{"bytes", size}, {"for", purpose}}));
}

inline void queue_state::note_transfer(direction way, allocation& memory, std::uintptr_t at, std::size_t size) {
  use(memory, {at, at + size}, way == direction::to_device);
  if (!is_own(memory)) (way == direction::to_device ? totals.bytes_to_device : totals.bytes_to_host) += size;
  times.begin();
}

inline cl_int queue_state::enqueue_transfer(direction way, const allocation& memory, std::uintptr_t at, void* host,
                                            std::size_t size, cl_event* done) const {
  const bool reads = way == direction::to_host;
  void *to = reads ? host : as_pointer(at), *from = reads ? as_pointer(at) : host;
  if (device.is_host) return std::memcpy(to, from, size), CL_SUCCESS;
  if (!memory.object) return clEnqueueSVMMemcpy(handle.get(), CL_FALSE, to, from, size, 0, nullptr, done);
  const std::size_t offset = at - memory.addresses.begin;
  return reads
             ? clEnqueueReadBuffer(handle.get(), memory.object.get(), CL_FALSE, offset, size, host, 0, nullptr, done)
             : clEnqueueWriteBuffer(handle.get(), memory.object.get(), CL_FALSE, offset, size, host, 0, nullptr, done);
}

inline void queue_state::transfer(direction way, allocation& memory, std::uintptr_t at, void* host, std::size_t size) {
  note_transfer(way, memory, at, size);
  device.check(enqueue_transfer(way, memory, at, host, size, times.event()), detail::describe(way));
  trace_command(name_of(way), memory, size);
}

inline pinned_block queue_state::pin(std::size_t size) const {
  auto object = device.create<memory_handle>("clCreateBuffer", clCreateBuffer, context(),
                                             CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, nullptr);
  void* bytes = device.create<void*>("clEnqueueMapBuffer", clEnqueueMapBuffer, handle.get(), object.get(), CL_TRUE,
                                     CL_MAP_READ | CL_MAP_WRITE, 0U, size, 0U, nullptr, nullptr);
  return {std::move(object), static_cast<std::byte*>(bytes), size};
}

inline void queue_state::copy(allocation& from, interval bytes, allocation& to, std::uintptr_t at) {
  use(from, bytes, false);
  use(to, {at, at + bytes.size()}, true);
  times.begin();
  device.check(
      from.object
          ? clEnqueueCopyBuffer(handle.get(), from.object.get(), to.object.get(), bytes.begin - from.addresses.begin,
                                at - to.addresses.begin, bytes.size(), 0, nullptr, times.event())
          : enqueue_transfer(direction::to_device, to, at, as_pointer(bytes.begin), bytes.size(), times.event()),
      "a copy on the device");
  trace_command("on device", to, bytes.size());
}

inline void queue_state::zero(allocation& memory, interval bytes) {
  use(memory, bytes, true);
  times.begin();
  // Some drivers copy the pattern one instance at a time.
  static constexpr std::byte zeros[16]{};
  const std::size_t pattern = std::size_t{1} << std::countr_zero(bytes.begin | bytes.end | sizeof zeros);
  if (device.is_host)
    std::memset(as_pointer(bytes.begin), 0, bytes.size());
  else
    device.check(memory.object ? clEnqueueFillBuffer(handle.get(), memory.object.get(), zeros, pattern,
                                                     bytes.begin - memory.addresses.begin, bytes.size(), 0, nullptr,
                                                     times.event())
                               : clEnqueueSVMMemFill(handle.get(), as_pointer(bytes.begin), zeros, pattern,
                                                     bytes.size(), 0, nullptr, times.event()),
                 "clearing device memory");
  trace_command("clear", memory, bytes.size());
}

inline void queue_state::run(const kernel_call& call, const std::string& location) {
  call.code->pass(call.words);
  const cl_int status = clEnqueueNDRangeKernel(handle.get(), call.code->kernel(), 3, nullptr, call.items.data(),
                                               call.shape.data(), 0, nullptr, times.event());
  if (status != CL_SUCCESS)
    device.fail("the kernel at " + location + ": " + describe_status(status, "clEnqueueNDRangeKernel"));
  totals.pieces_enqueued.fetch_add(1, std::memory_order_relaxed);
}

} // namespace ferry::detail
