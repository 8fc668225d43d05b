// Ferry beside other OpenCL code. No other public header has OpenCL's types.
#pragma once

#ifdef FERRY_HOST_ONLY
#error "<ferry/opencl.hpp> needs OpenCL, which FERRY_HOST_ONLY leaves out"
#endif

#include <ferry/ferry.hpp>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>

namespace ferry {

// A handle is valid while its object lives. Each throws for the host device.

inline cl_device_id native(device on) {
  return static_cast<cl_device_id>(detail::expose_device(detail::access::state(on)));
}
inline cl_context native_context(device on) {
  return static_cast<cl_context>(detail::expose_context(detail::access::state(on)));
}
/// What the program enqueues there is in order with Ferry's work.
inline cl_command_queue native(const queue& q) {
  return static_cast<cl_command_queue>(detail::expose_queue(detail::access::state(q)));
}
inline cl_event native(const event& point) {
  return static_cast<cl_event>(detail::expose_event(detail::access::state(point)));
}
/// Null for an empty buffer. It waits for Ferry's work on the buffer, unless that is on the only queue whose handle the
/// program has. Ferry's later work on the buffer follows all that is on such queues.
template <class T> cl_mem native(const buffer<T>& elements) {
  return static_cast<cl_mem>(detail::expose_memory(elements.data()));
}

// Ferry retains each handle that it adopts, so the program may release its own.

/// The same context and device always give the same result. `devices()` does not list it.
inline device adopt(cl_context context, cl_device_id id) {
  return detail::access::wrap(detail::adopt_device(context, id));
}
/// It must run in order.
inline queue adopt(cl_command_queue handle) { return detail::access::wrap_as<queue>(detail::adopt_queue(handle)); }
inline event adopt(device on, cl_event handle) {
  return detail::access::wrap_as<event>(detail::adopt_event(detail::access::state(on), handle));
}
/// The buffer has as many elements as fit. The memory must be of the device's context.
template <class T> buffer<T> adopt(device on, cl_mem handle) {
  std::size_t count = 0;
  std::shared_ptr<void> memory = detail::adopt_memory(detail::access::state(on), handle, sizeof(T), alignof(T), count);
  return detail::access::wrap_as<buffer<T>>(std::pair(std::move(memory), count));
}

/// Calls `use` with a `cl_mem` for each range, which it may use on `native(q)`. Each holds a copy, so the ranges must
/// not overlap. Those that are not `const` then get their copies back. Managed memory stays on the device for all this.
template <class Use, range... R> void lend(queue& q, Use use, R&&... ranges) {
  native(q);
  (ferry::prefetch(ranges, q), ...);
  const auto give_back = [&](const auto& copy, auto original) {
    if constexpr (!std::is_const_v<typename decltype(original)::element_type>) ferry::copy(q, copy, original);
  };
  const auto work_with = [&](const auto&... copies) {
    use(native(copies)...);
    (give_back(copies, detail::elements(ranges)), ...);
  };
  work_with(buffer<detail::element_of<R>>(q, ranges)...);
}

} // namespace ferry
