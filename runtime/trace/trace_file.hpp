// The file that FERRY_TRACE names; docs/debugging.md describes its format.
#pragma once

#include <ferry/runtime/support/clock.hpp>
#include <ferry/runtime/support/config.hpp>
#include <ferry/runtime/support/settings.hpp>
#include <ferry/runtime/trace/json.hpp>

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <mutex>
#include <unistd.h>

namespace ferry::detail {

/// It is never destroyed, and is whole JSON after each event, however the process ends. Any thread may use it.
class trace_file {
public:
  static constexpr int version = 1;
  static constexpr std::uint64_t host_track = 0;

  /// Null if tracing is off.
  FERRY_DETAIL_SHARED static trace_file* instance() {
    static trace_file* const file = setting("FERRY_TRACE").empty() ? nullptr : new trace_file;
    return file;
  }

  /// In microseconds.
  double now() const {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start_).count();
  }

  [[gnu::cold]] void name_track(std::uint64_t track, const std::string& name) {
    write(event("M", "thread_name", "", track, 0, json::object({{"name", name}})));
  }
  [[gnu::cold]] void count(const std::string& name, const json& values) {
    write(event("C", name, "memory", host_track, now(), values));
  }
  [[gnu::cold]] void note(std::string_view name, const char* category, const json& details) {
    write(event("i", name, category, host_track, now(), details));
  }
  [[gnu::cold]] void span(std::string_view name, const char* category, std::uint64_t track, double begin, double end,
                          const json& details) {
    json whole = event("X", name, category, track, begin, details);
    whole.add("dur", end - begin);
    write(whole);
  }

  const bool has_contents = switch_setting("FERRY_TRACE_CONTENTS");

private:
  [[gnu::cold]] trace_file() : path_(setting("FERRY_TRACE")) {
    if (const std::size_t mark = path_.find("%p"); mark != std::string::npos)
      path_.replace(mark, 2, std::to_string(process_));
    constexpr mode_t anyone = 0666;
    file_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, anyone);
    const json first = event("M", "thread_name", "", host_track, 0, json::object({{"name", "host"}}));
    if (file_ < 0 || !append(R"({"otherData":{"format":"ferry-trace","version":)" + std::to_string(version) +
                             "},\"traceEvents\":[\n" + first.text))
      raise({"FERRY_TRACE is '", path_, "', which cannot be written: ", std::strerror(errno)});
  }

  json event(const char* phase, std::string_view name, const char* category, std::uint64_t track, double time,
             const json& details) const {
    return json::object({{"name", name},
                         {"cat", category},
                         {"ph", phase},
                         {"pid", process_},
                         {"tid", track},
                         {"ts", time},
                         {"args", details}});
  }

  bool append(const std::string& text) {
    const std::string closed = text + "\n]}\n";
    for (std::size_t done = 0; done < closed.size();) {
      const ssize_t written = pwrite(file_, &closed[done], closed.size() - done, static_cast<off_t>(size_ + done));
      if (written <= 0 && errno != EINTR) return false;
      if (written > 0) done += written;
    }
    size_ += text.size();
    return true;
  }

  void write(const json& one) {
    // A child of `fork` has the file but not the threads, one of which may have held the lock.
    if (getpid() != process_) return;
    const std::lock_guard lock(mutex_);
    if (is_full_ || append(",\n" + one.text)) return;
    is_full_ = true;
    report({"the trace '", path_, "' ends early: ", std::strerror(errno)});
    if (ftruncate(file_, static_cast<off_t>(size_)) == 0) append("");
  }

  std::string path_;
  const pid_t process_ = getpid();
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  int file_ = -1;
  std::size_t size_ = 0; ///< Without the closing brackets.
  bool is_full_ = false;
};

} // namespace ferry::detail
