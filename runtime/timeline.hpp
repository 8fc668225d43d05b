// A queue's track in the trace, with the device's own times. The device's lock must be held.
#pragma once

#include <ferry/runtime/device_state.hpp>

#include <deque>
#include <utility>

namespace ferry::detail {

/// Work lies between `begin` and `end`, and its commands take `event()`. Work without any is timed by the host.
class timeline {
public:
  explicit timeline(const device_state& device) : device_(device) {
    if (!device.trace) return;
    track_ = next_serial();
    device.trace->name_track(track_, "queue on " + device.name);
  }

  timeline(const timeline&) = delete;
  timeline& operator=(const timeline&) = delete;
  ~timeline() { collect(); }

  void begin() {
    if (!device_.trace) return;
    collect();
    current_ = {device_.trace->now()};
  }

  /// Null if tracing is off.
  cl_event* event() { return device_.trace ? (collect(), &latest_) : nullptr; }

  /// Only with tracing on.
  void end(std::string name, const char* category, json details) {
    collect();
    current_.ended = device_.trace->now();
    current_.name = std::move(name), current_.category = category, current_.details = std::move(details);
    pending_.push_back(std::move(current_));
    flush();
  }

  /// Writes the work that is done.
  void flush() {
    for (; !pending_.empty(); pending_.pop_front()) {
      const work& next = pending_.front();
      double begin = next.begun, end = next.ended;
      if (cl_event first = next.first.get(), last = next.last ? next.last.get() : first; first) {
        const cl_int status = device_.status_of(last);
        if (status > CL_COMPLETE) return;
        if (status < CL_COMPLETE) continue;
        // The device has a clock of its own, which agrees with the host's about when the work was enqueued.
        const cl_ulong queued = time_of(first, CL_PROFILING_COMMAND_QUEUED),
                       start = time_of(first, CL_PROFILING_COMMAND_START);
        begin = std::max(begin + microseconds(queued, start), last_end_);
        end = begin + microseconds(start, time_of(last, CL_PROFILING_COMMAND_END));
      }
      device_.trace->span(next.name, next.category, track_, begin, last_end_ = end, next.details);
    }
  }

private:
  struct work {
    double begun = 0, ended = 0;
    event_handle first{}, last{};
    std::string name{};
    const char* category = "";
    json details = json::object();
  };

  static double microseconds(cl_ulong from, cl_ulong to) {
    return from < to ? static_cast<double>(to - from) / 1000 : 0;
  }

  cl_ulong time_of(cl_event event, cl_profiling_info moment) const {
    cl_ulong time = 0;
    device_.check(clGetEventProfilingInfo(event, moment, sizeof time, &time, nullptr), "clGetEventProfilingInfo");
    return time;
  }

  void collect() {
    if (latest_) (current_.first ? current_.last : current_.first).reset(std::exchange(latest_, nullptr));
  }

  const device_state& device_;
  std::uint64_t track_ = 0;
  cl_event latest_ = nullptr;
  work current_;
  std::deque<work> pending_;
  double last_end_ = 0;
};

} // namespace ferry::detail
