// A queue's track in the trace, with the device's own times.
#pragma once

#include <ferry/runtime/queue/device_core.hpp>

#include <deque>

namespace ferry::detail {

/// An entry covers the stream's commands between `begin` and `end`. One without any is timed by the host.
class timeline : immovable {
public:
  timeline(const device_core& device, stream& commands) : trace_(device.trace), commands_(commands) {
    if (!trace_) return;
    track_ = new_id();
    trace_->name_track(track_, "queue on " + device.info.name);
  }

  void begin() {
    if (!trace_) return;
    commands_.take_timed_commands();
    begun_ = trace_->now();
  }

  /// Only with tracing on.
  [[gnu::cold]] void end(std::string name, const char* category, json details) {
    pending_.push_back(
        {std::move(name), category, std::move(details), begun_, trace_->now(), commands_.take_timed_commands()});
    flush();
  }

  /// Writes the entries that are done.
  void flush() {
    for (; !pending_.empty(); pending_.pop_front()) {
      const entry& next = pending_.front();
      if (!next.commands) {
        write(next, next.begun, next.ended);
        continue;
      }
      if (!next.commands->is_done()) return;
      // The device has a clock of its own, which agrees with the host's about when the work was enqueued.
      if (const auto times = next.commands->measure()) {
        const double begin = std::max(next.begun + times->delay, last_end_);
        write(next, begin, begin + times->duration);
      }
    }
  }

private:
  struct entry {
    std::string name;
    const char* category;
    json details;
    double begun, ended;
    std::unique_ptr<timed_commands> commands;
  };

  [[gnu::cold]] void write(const entry& done, double begin, double end) {
    trace_->span(done.name, done.category, track_, begin, end, done.details);
    last_end_ = end;
  }

  trace_file* trace_;
  stream& commands_;
  std::uint64_t track_ = 0;
  double begun_ = 0, last_end_ = 0;
  std::deque<entry> pending_;
};

} // namespace ferry::detail
