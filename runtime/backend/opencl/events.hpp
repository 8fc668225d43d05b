// Markers and timings, from OpenCL's events.
#pragma once

#include <ferry/runtime/backend/backend.hpp>
#include <ferry/runtime/backend/opencl/handles.hpp>

namespace ferry::detail {

/// `CL_COMPLETE`, less for a command that failed, and more for one that is not done.
inline cl_int status_of(const device_info& device, const event_handle& event) {
  cl_int status = CL_COMPLETE;
  check(device, clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr),
        "clGetEventInfo");
  return status;
}

/// In nanoseconds.
inline cl_ulong time_of(const device_info& device, const event_handle& event, cl_profiling_info moment) {
  cl_ulong time = 0;
  check(device, clGetEventProfilingInfo(event.get(), moment, sizeof time, &time, nullptr), "clGetEventProfilingInfo");
  return time;
}

struct opencl_marker final : marker {
  opencl_marker(const device_info& device, cl_event made) : device(device), event(made) {}

  bool is_done() const override { return status_of(device, event) <= CL_COMPLETE; }
  void wait() const override {
    cl_event only = event.get();
    check(device, clWaitForEvents(1, &only), "clWaitForEvents");
  }
  std::chrono::nanoseconds time() const override {
    return std::chrono::nanoseconds(time_of(device, event, CL_PROFILING_COMMAND_END));
  }

  const device_info& device;
  event_handle event;
};

class opencl_timed_commands final : public timed_commands {
public:
  explicit opencl_timed_commands(const device_info& device) : device_(device) {}

  void add(cl_event next) { (first_ ? later_ : first_).reset(next); }

  bool is_done() const override { return status_of(device_, last()) <= CL_COMPLETE; }
  std::optional<times> measure() const override {
    if (status_of(device_, last()) < CL_COMPLETE) return {};
    const cl_ulong start = time_of(device_, first_, CL_PROFILING_COMMAND_START);
    return times{microseconds(time_of(device_, first_, CL_PROFILING_COMMAND_QUEUED), start),
                 microseconds(start, time_of(device_, last(), CL_PROFILING_COMMAND_END))};
  }

private:
  static double microseconds(cl_ulong from, cl_ulong to) {
    return from < to ? static_cast<double>(to - from) / 1000 : 0;
  }
  const event_handle& last() const { return later_ ? later_ : first_; }

  const device_info& device_;
  event_handle first_, later_;
};

} // namespace ferry::detail
