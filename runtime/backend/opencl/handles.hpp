// The OpenCL API, with checked results and owned handles.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#endif
#include <CL/cl.h>
#include <ferry/runtime/backend/device_info.hpp>
#include <ferry/runtime/support/process.hpp>

#include <memory>

namespace ferry::detail {

inline bool is_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

inline const char* advice_for(cl_int status) {
  if (is_out_of_memory(status)) return "out of memory; free some buffers, or work in smaller pieces";
  switch (status) {
  case CL_OUT_OF_RESOURCES:
    return "out of resources, or a kernel accessed memory out of bounds; `ferry check` can find such an access";
  case CL_PROFILING_INFO_NOT_AVAILABLE: return "an event has a time only if its queue was made with profiling";
  case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: return "a command that this waits for has failed";
  default: return "try another device with FERRY_DEVICE, or the other image with FERRY_IMAGE";
  }
}

[[gnu::cold]] inline std::string describe_status(cl_int status, const char* call) {
  return join({call, " failed with OpenCL error ", std::to_string(status), ": ", advice_for(status)});
}

inline void check(const device_info& device, cl_int status, const char* call) {
  if (status != CL_SUCCESS) device.fail(describe_status(status, call));
}

/// Calls a clCreate... function, whose last parameter receives the status.
template <class Handle> Handle create(const device_info& device, const char* call, auto function, auto... arguments) {
  cl_int status = CL_SUCCESS;
  Handle handle(function(arguments..., &status));
  check(device, status, call);
  return handle;
}

template <auto Release> struct releaser {
  void operator()(auto* handle) const noexcept {
    if (drivers_are_gone()) return;
    if (const cl_int status = Release(handle); status != CL_SUCCESS)
      report(describe_status(status, "releasing a handle"));
  }
};

template <class Handle, auto Release> using owned = std::unique_ptr<std::remove_pointer_t<Handle>, releaser<Release>>;
using context_handle = owned<cl_context, clReleaseContext>;
using queue_handle = owned<cl_command_queue, clReleaseCommandQueue>;
using memory_handle = owned<cl_mem, clReleaseMemObject>;
using program_handle = owned<cl_program, clReleaseProgram>;
using kernel_handle = owned<cl_kernel, clReleaseKernel>;
using event_handle = owned<cl_event, clReleaseEvent>;

/// Reads a string through one of the clGet...Info functions.
inline std::string query_text(auto get, auto... question) {
  std::size_t size = 0;
  cl_int status = get(question..., 0, nullptr, &size);
  std::string text(size, '\0');
  if (status == CL_SUCCESS && size != 0) status = get(question..., size, text.data(), nullptr);
  if (status != CL_SUCCESS) raise(describe_status(status, "a question to the driver"));
  text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  return text;
}

} // namespace ferry::detail
