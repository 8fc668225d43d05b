// Hand-written OpenCL baselines: plain API calls, in a context of their own on the device that Ferry uses.
#pragma once

#include <ferry/runtime/device_state.hpp>

#include <vector>

class raw_opencl {
public:
  explicit raw_opencl(const char* source)
      : context_(device_.create<ferry::detail::context_handle>("clCreateContext", clCreateContext, nullptr, 1U,
                                                               &device_.id, nullptr, nullptr)),
        queue_(device_.create<ferry::detail::queue_handle>("clCreateCommandQueue", clCreateCommandQueue, context_.get(),
                                                           device_.id, 0U)),
        program_(device_.create<ferry::detail::program_handle>("clCreateProgramWithSource", clCreateProgramWithSource,
                                                               context_.get(), 1U, &source, nullptr)) {
    device_.check(clBuildProgram(program_.get(), 1, &device_.id, "", nullptr, nullptr), "clBuildProgram");
  }

  cl_kernel kernel(const char* name) {
    return kernels_
        .emplace_back(
            device_.create<ferry::detail::kernel_handle>("clCreateKernel", clCreateKernel, program_.get(), name))
        .get();
  }

  template <class T> cl_mem buffer(const std::vector<T>& values) {
    return buffers_
        .emplace_back(device_.create<ferry::detail::memory_handle>("clCreateBuffer", clCreateBuffer, context_.get(),
                                                                   CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T),
                                                                   const_cast<T*>(values.data())))
        .get();
  }

  template <class T> void write(const std::vector<T>& from, cl_mem to) {
    device_.check(
        clEnqueueWriteBuffer(queue_.get(), to, CL_TRUE, 0, from.size() * sizeof(T), from.data(), 0, nullptr, nullptr),
        "clEnqueueWriteBuffer");
  }
  template <class T> void read(cl_mem from, std::vector<T>& to) {
    device_.check(
        clEnqueueReadBuffer(queue_.get(), from, CL_TRUE, 0, to.size() * sizeof(T), to.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  }
  template <class T> std::vector<T> read(cl_mem from, std::size_t count) {
    std::vector<T> values(count);
    read(from, values);
    return values;
  }

  /// A `group_size` of 0 leaves the choice to the driver.
  template <class... Arguments>
  void run(cl_kernel kernel, std::size_t items, std::size_t group_size, const Arguments&... arguments) {
    cl_uint index = 0;
    (device_.check(clSetKernelArg(kernel, index++, sizeof(Arguments), static_cast<const void*>(&arguments)),
                   "clSetKernelArg"),
     ...);
    device_.check(clEnqueueNDRangeKernel(queue_.get(), kernel, 1, nullptr, &items, group_size ? &group_size : nullptr,
                                         0, nullptr, nullptr),
                  "clEnqueueNDRangeKernel");
  }

  void wait() { device_.check(clFinish(queue_.get()), "clFinish"); }

private:
  const ferry::detail::device_state& device_ = ferry::detail::access::state(ferry::default_device());
  ferry::detail::context_handle context_;
  ferry::detail::queue_handle queue_;
  ferry::detail::program_handle program_;
  std::vector<ferry::detail::kernel_handle> kernels_;
  std::vector<ferry::detail::memory_handle> buffers_;
};
