// Hand-written OpenCL baselines: plain API calls, in a context of their own on the device that Ferry uses.
#pragma once

#include <ferry/device.hpp>
#include <ferry/runtime/api/state.hpp>
#include <ferry/runtime/backend/opencl/device.hpp>

#include <vector>

class raw_opencl {
public:
  explicit raw_opencl(const char* source)
      : context_(ferry::detail::create<ferry::detail::context_handle>(device_, "clCreateContext", clCreateContext,
                                                                      nullptr, 1U, &id_, nullptr, nullptr)),
        queue_(ferry::detail::create<ferry::detail::queue_handle>(device_, "clCreateCommandQueue", clCreateCommandQueue,
                                                                  context_.get(), id_, 0U)),
        program_(ferry::detail::create<ferry::detail::program_handle>(
            device_, "clCreateProgramWithSource", clCreateProgramWithSource, context_.get(), 1U, &source, nullptr)) {
    check(device_, clBuildProgram(program_.get(), 1, &id_, "", nullptr, nullptr), "clBuildProgram");
  }

  cl_kernel kernel(const char* name) {
    return kernels_
        .emplace_back(ferry::detail::create<ferry::detail::kernel_handle>(device_, "clCreateKernel", clCreateKernel,
                                                                          program_.get(), name))
        .get();
  }

  template <class T> cl_mem buffer(const std::vector<T>& values) {
    return buffers_
        .emplace_back(ferry::detail::create<ferry::detail::memory_handle>(
            device_, "clCreateBuffer", clCreateBuffer, context_.get(), CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T),
            const_cast<T*>(values.data())))
        .get();
  }

  template <class T> void write(const std::vector<T>& from, cl_mem to) {
    check(device_,
          clEnqueueWriteBuffer(queue_.get(), to, CL_TRUE, 0, from.size() * sizeof(T), from.data(), 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }
  template <class T> void read(cl_mem from, std::vector<T>& to) {
    check(device_,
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
    (check(device_, clSetKernelArg(kernel, index++, sizeof(Arguments), static_cast<const void*>(&arguments)),
           "clSetKernelArg"),
     ...);
    check(device_,
          clEnqueueNDRangeKernel(queue_.get(), kernel, 1, nullptr, &items, group_size ? &group_size : nullptr, 0,
                                 nullptr, nullptr),
          "clEnqueueNDRangeKernel");
  }

  void wait() { check(device_, clFinish(queue_.get()), "clFinish"); }

private:
  static cl_device_id id_of(const ferry::detail::device_state& state) {
    if (state.info.is_host) state.info.fail("the baselines need an OpenCL device");
    return static_cast<const ferry::detail::opencl_backend&>(*state.driver).id();
  }

  const ferry::detail::device_info& device_ = ferry::detail::access::state(ferry::default_device()).info;
  cl_device_id id_ = id_of(ferry::detail::access::state(ferry::default_device()));
  ferry::detail::context_handle context_;
  ferry::detail::queue_handle queue_;
  ferry::detail::program_handle program_;
  std::vector<ferry::detail::kernel_handle> kernels_;
  std::vector<ferry::detail::memory_handle> buffers_;
};
