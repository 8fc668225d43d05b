// A stream as an OpenCL command queue.
#pragma once

#include <ferry/runtime/backend/opencl/events.hpp>
#include <ferry/runtime/backend/opencl/memory.hpp>
#include <ferry/runtime/backend/opencl/program.hpp>

#include <bit>

namespace ferry::detail {

class opencl_stream final : public stream {
public:
  opencl_stream(const device_info& device, cl_context context, queue_handle queue, bool times_everything)
      : device_(device), context_(context), is_timed_(times_everything), queue_(std::move(queue)) {}

  cl_command_queue queue() const { return queue_.get(); }

  void transfer(direction way, const device_memory& memory, interval bytes, void* host,
                std::unique_ptr<marker>* done) override {
    const char* what = way == direction::to_device ? "a transfer to the device" : "a transfer from the device";
    const auto enqueue = [&](cl_event* event) { return enqueue_transfer(way, memory, bytes, host, event); };
    if (!done) return check(device_, timed(enqueue), what);
    cl_event event = nullptr;
    check(device_, enqueue(&event), what);
    *done = std::make_unique<opencl_marker>(device_, event);
  }

  void copy(const device_memory& from, interval bytes, const device_memory& to, std::uintptr_t at) override {
    const auto enqueue = [&](cl_event* event) {
      if (!object_of(from) && !object_of(to))
        return enqueue_transfer(direction::to_device, to, interval::at(at, bytes.size()), as_pointer(bytes.begin),
                                event);
      return clEnqueueCopyBuffer(queue(), as_object(device_, from), as_object(device_, to),
                                 bytes.begin - from.addresses.begin, at - to.addresses.begin, bytes.size(), 0, nullptr,
                                 event);
    };
    check(device_, timed(enqueue), "a copy on the device");
  }

  void fill(const device_memory& memory, interval bytes, std::byte value) override {
    // Some drivers copy the pattern one instance at a time, so it is as long as the alignment allows.
    std::array<std::byte, 16> values{};
    values.fill(value);
    const std::size_t pattern = std::size_t{1} << std::countr_zero(bytes.begin | bytes.end | values.size());
    const auto enqueue = [&](cl_event* event) {
      if (!object_of(memory))
        return clEnqueueSVMMemFill(queue(), as_pointer(bytes.begin), values.data(), pattern, bytes.size(), 0, nullptr,
                                   event);
      return clEnqueueFillBuffer(queue(), object_of(memory), values.data(), pattern,
                                 bytes.begin - memory.addresses.begin, bytes.size(), 0, nullptr, event);
    };
    check(device_, timed(enqueue), "filling device memory");
  }

  void run(const kernel_call& call, const std::string& location) override {
    auto& code = static_cast<opencl_program&>(*call.code);
    code.pass(call);
    const cl_int status = timed([&](cl_event* event) {
      return clEnqueueNDRangeKernel(queue(), code.kernel(), 3, nullptr, call.items.data(), call.shape.data(), 0,
                                    nullptr, event);
    });
    if (status != CL_SUCCESS)
      device_.fail({"the kernel at ", location, ": ", describe_status(status, "clEnqueueNDRangeKernel")});
  }

  void map(device_memory& wrapped) override {
    static_cast<wrapped_memory&>(wrapped).mapped =
        map_object(object_of(wrapped), CL_FALSE, CL_MAP_READ, wrapped.addresses.size());
  }
  void unmap(device_memory& wrapped) override {
    unmap_object(object_of(wrapped), static_cast<wrapped_memory&>(wrapped).mapped);
  }

  [[gnu::cold]] std::unique_ptr<pinned_memory> pin(std::size_t size) override {
    auto memory = std::make_unique<mapped_memory>();
    memory->object = create<memory_handle>(device_, "clCreateBuffer", clCreateBuffer, context_,
                                           CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, nullptr);
    memory->addresses =
        interval::of({map_object(memory->object.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, size), size});
    return memory;
  }
  void unpin(pinned_memory& memory) override {
    unmap_object(static_cast<mapped_memory&>(memory).object.get(), as_pointer(memory.addresses.begin));
  }

  std::unique_ptr<marker> mark() override {
    cl_event event = nullptr;
    check(device_, clEnqueueMarkerWithWaitList(queue(), 0, nullptr, &event), "clEnqueueMarkerWithWaitList");
    auto made = std::make_unique<opencl_marker>(device_, event);
    flush();
    return made;
  }
  void follow(const marker& other) override {
    cl_event event = static_cast<const opencl_marker&>(other).event.get();
    check(device_, clEnqueueBarrierWithWaitList(queue(), 1, &event, nullptr), "clEnqueueBarrierWithWaitList");
  }
  void flush() override { check(device_, clFlush(queue()), "clFlush"); }
  void finish() override {
    // The queue runs in order, so the driver then has something to wait for that comes after all else.
    const cl_int marker_status =
        device_.traits.forgets_flushed_work ? clEnqueueMarkerWithWaitList(queue(), 0, nullptr, nullptr) : CL_SUCCESS;
    const cl_int status = clFinish(queue());
    // After an error the caller frees what the work uses, so this tries once more.
    if (status != CL_SUCCESS) clFinish(queue());
    check(device_, status, "clFinish");
    check(device_, marker_status, "clEnqueueMarkerWithWaitList");
  }

  std::unique_ptr<timed_commands> take_timed_commands() override { return std::move(timed_); }

private:
  /// `enqueue` takes the place for the command's event, and returns the driver's status.
  cl_int timed(auto enqueue) {
    cl_event event = nullptr;
    const cl_int status = enqueue(is_timed_ ? &event : nullptr);
    if (!event) return status;
    if (!timed_) timed_ = std::make_unique<opencl_timed_commands>(device_);
    timed_->add(event);
    return status;
  }

  cl_int enqueue_transfer(direction way, const device_memory& memory, interval bytes, void* host,
                          cl_event* event) const {
    const bool reads = way == direction::to_host;
    if (cl_mem object = object_of(memory)) {
      const std::size_t offset = bytes.begin - memory.addresses.begin;
      return reads ? clEnqueueReadBuffer(queue(), object, CL_FALSE, offset, bytes.size(), host, 0, nullptr, event)
                   : clEnqueueWriteBuffer(queue(), object, CL_FALSE, offset, bytes.size(), host, 0, nullptr, event);
    }
    void* const shared = as_pointer(bytes.begin);
    return clEnqueueSVMMemcpy(queue(), CL_FALSE, reads ? host : shared, reads ? shared : host, bytes.size(), 0, nullptr,
                              event);
  }

  void* map_object(cl_mem object, cl_bool blocks, cl_map_flags flags, std::size_t size) const {
    return create<void*>(device_, "clEnqueueMapBuffer", clEnqueueMapBuffer, queue(), object, blocks, flags, 0U, size,
                         0U, nullptr, nullptr);
  }
  void unmap_object(cl_mem object, void* mapped) const {
    check(device_, clEnqueueUnmapMemObject(queue(), object, mapped, 0, nullptr, nullptr), "clEnqueueUnmapMemObject");
  }

  const device_info& device_;
  cl_context context_;
  bool is_timed_;
  queue_handle queue_;
  std::unique_ptr<opencl_timed_commands> timed_;
};

} // namespace ferry::detail
