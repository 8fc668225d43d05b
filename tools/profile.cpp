#include "system.hpp"
#include "trace.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>

namespace ferry::tools {

namespace {

template <class Value> auto largest_first(const std::map<std::string, Value>& rows, auto size) {
  std::vector<std::pair<std::string, Value>> sorted(rows.begin(), rows.end());
  std::ranges::sort(sorted, std::greater{}, [&](const auto& row) { return size(row.second); });
  return sorted;
}

void print_times(const char* title, const std::map<std::string, trace::timing>& rows, std::ostream& out) {
  if (rows.empty()) return;
  out << "\n" << title << "\n    total ms     count     mean us\n" << std::setprecision(3);
  for (const auto& [name, time] : largest_first(rows, [](trace::timing t) { return t.microseconds; }))
    out << std::setw(12) << time.microseconds / 1000 << std::setw(10) << time.count << " " << std::setw(11)
        << time.microseconds / static_cast<double>(time.count) << "  " << name << "\n";
}

void print_standard_calls(const trace& run, std::ostream& out) {
  if (run.standard_calls.empty()) return;
  out << "\nThe standard's algorithms, by where they ran\n     count\n";
  for (const auto& [call, count] : run.standard_calls) out << std::setw(10) << count << "  " << call << "\n";
}

void print_touches(const trace& run, const frame_table& frames, std::ostream& out) {
  if (run.brought_home.empty()) return;
  std::map<std::string, trace::touches> rows;
  for (const auto& [callers, touched] : run.brought_home) rows[name_users_frame(callers, frames)] += touched;
  out << "\nManaged memory brought home, by the host's line\n         bytes     reads    writes\n";
  for (const auto& [name, touched] :
       largest_first(rows, [](trace::touches t) { return std::pair(t.bytes, t.reads + t.writes); }))
    out << std::setw(14) << touched.bytes << std::setw(10) << touched.reads << std::setw(10) << touched.writes << "  "
        << name << "\n";
}

void print_with_lines(const trace& run) {
  std::set<code_address> instructions;
  for (const auto& [callers, touched] : run.brought_home) instructions.insert(callers.begin(), callers.end());
  print_profile(run, look_up_frames(instructions), std::cout);
}

} // namespace

void print_profile(const trace& run, const frame_table& frames, std::ostream& out) {
  out << std::fixed;
  print_times("Kernels, by the device's clock", run.kernels, out);
  print_standard_calls(run, out);
  print_times("Transfers", run.transfers, out);
  print_times("Programs", run.builds, out);
  out << std::setprecision(0) << "\nBytes moved"
      << (run.captures.empty() ? ": none\n" : "\n     to device       to host\n");
  for (const auto& [name, moved] :
       largest_first(run.captures, [](trace::traffic t) { return t.to_device + t.to_host; }))
    out << std::setw(14) << moved.to_device << std::setw(14) << moved.to_host << "  " << name << "\n";
  print_touches(run, frames, out);
  out << (run.peak_bytes.empty() ? "\nPeak device memory: none\n" : "\n");
  for (const auto& [name, bytes] : run.peak_bytes) out << "Peak " << name << ": " << bytes << " bytes\n";
  out << "\nBuffers never freed" << (run.never_freed.empty() ? ": none\n" : "\n");
  for (const trace::buffer& left : run.never_freed)
    out << std::setw(14) << left.bytes << " bytes, made at " << left.source
        << (left.name.empty() ? "" : ", captured as '" + left.name + "'") << "\n";
}

int profile(const command_line& program) {
  int status = 0;
  print_with_lines(trace::of_run(program, {{"FERRY_TRACE_CONTENTS", "off"}}, status));
  return status;
}

int profile_trace(const std::string& path) {
  trace saved;
  saved.add(read_whole(path), path);
  print_with_lines(saved);
  return 0;
}

} // namespace ferry::tools
