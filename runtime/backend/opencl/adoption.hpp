// Takes over a program's own handles. Each gets a reference of Ferry's, so the program may release its own.
#pragma once

#include <ferry/runtime/backend/opencl/device.hpp>

namespace ferry::detail {

/// Reads a value through one of the clGet...Info functions. `what` names the handle for the user.
template <class T> T ask_handle(const char* what, auto get, auto handle, cl_uint question) {
  T answer{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  if (!handle || get(handle, question, sizeof(T), static_cast<void*>(&answer), nullptr) != CL_SUCCESS)
    raise({"adopt was given something that is no ", what});
  return answer;
}

template <class Handle> Handle retained(const char* what, auto retain, typename Handle::pointer handle) {
  if (!handle || retain(handle) != CL_SUCCESS) raise({"adopt was given something that is no ", what});
  return Handle(handle);
}

inline std::unique_ptr<backend> backend_in(cl_context context, cl_device_id id) {
  auto own = retained<context_handle>("OpenCL context", clRetainContext, context);
  auto* const platform = ask_handle<cl_platform_id>("OpenCL device", clGetDeviceInfo, id, CL_DEVICE_PLATFORM);
  return std::make_unique<opencl_backend>(platform, id, std::move(own));
}

inline std::pair<cl_context, cl_device_id> place_of_queue(cl_command_queue queue) {
  return {ask_handle<cl_context>("OpenCL queue", clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT),
          ask_handle<cl_device_id>("OpenCL queue", clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)};
}

inline std::unique_ptr<stream> stream_over(opencl_backend& driver, cl_command_queue queue) {
  const auto properties = ask_handle<cl_bitfield>("OpenCL queue", clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    driver.info.fail("Ferry needs a queue that runs in order, and this one was made to run out of order");
  return std::make_unique<opencl_stream>(driver.info, driver.context(),
                                         retained<queue_handle>("OpenCL queue", clRetainCommandQueue, queue), false);
}

inline void require_context(const opencl_backend& driver, cl_context context, const char* what) {
  if (!driver.has_context(context))
    driver.info.fail({"the ", what, " belongs to another context; adopt a queue of that context, and use its device"});
}

inline std::unique_ptr<marker> marker_over(const opencl_backend& driver, cl_event event) {
  require_context(driver, ask_handle<cl_context>("OpenCL event", clGetEventInfo, event, CL_EVENT_CONTEXT), "event");
  return std::make_unique<opencl_marker>(driver.info,
                                         retained<event_handle>("OpenCL event", clRetainEvent, event).release());
}

/// Where a memory object's bytes lie: in itself, or for a sub-buffer in another.
struct object_storage {
  explicit object_storage(cl_mem object) {
    const char* const what = "OpenCL memory object";
    auto* const parent = ask_handle<cl_mem>(what, clGetMemObjectInfo, object, CL_MEM_ASSOCIATED_MEMOBJECT);
    owner = parent ? parent : object;
    bytes = interval::at(ask_handle<std::size_t>(what, clGetMemObjectInfo, object, CL_MEM_OFFSET),
                         ask_handle<std::size_t>(what, clGetMemObjectInfo, object, CL_MEM_SIZE));
  }

  bool overlaps(const device_memory& memory) const {
    cl_mem object = object_of(memory) ? object_of(memory) : static_cast<const svm_memory&>(memory).view.get();
    if (!object) return false;
    const object_storage other(object);
    return owner == other.owner && bytes.overlaps(other.bytes);
  }

  cl_mem owner;
  interval bytes;
};

inline std::unique_ptr<device_memory> memory_over(const opencl_backend& driver, cl_mem object) {
  const auto ask = [&]<class T>(T, cl_mem_info question) {
    return ask_handle<T>("OpenCL memory object", clGetMemObjectInfo, object, question);
  };
  require_context(driver, ask(cl_context{}, CL_MEM_CONTEXT), "memory");
  if (ask(cl_mem_object_type{}, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
    driver.info.fail("Ferry can adopt a buffer, but no image");
  if ((ask(cl_mem_flags{}, CL_MEM_FLAGS) & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) != 0)
    driver.info.fail("Ferry's kernels may read and write a buffer, so the memory must be made with CL_MEM_READ_WRITE");
  std::unique_ptr<device_memory> memory = with_addresses(
      retained<memory_handle>("OpenCL memory object", clRetainMemObject, object), ask(std::size_t{}, CL_MEM_SIZE));
  if (!memory) driver.info.fail("the process has no addresses left for the memory");
  return memory;
}

} // namespace ferry::detail
