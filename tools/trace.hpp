// What the commands need from a trace.
#pragma once

#include "commands.hpp"
#include "symbols.hpp"

#include <cstdint>
#include <map>
#include <set>

namespace ferry::tools {

struct trace {
  struct timing {
    std::size_t count = 0;
    double microseconds = 0;
  };
  struct traffic {
    double to_device = 0, to_host = 0;
  };
  /// The host's accesses that had to wait for managed memory, and the bytes that came home for them.
  struct touches {
    void operator+=(const touches& more) {
      bytes += more.bytes;
      reads += more.reads;
      writes += more.writes;
    }

    double bytes = 0;
    std::size_t reads = 0, writes = 0;
  };
  struct buffer {
    double bytes = 0;
    std::string source, name;
  };
  struct range {
    std::string name, element, data;
  };
  struct step {
    std::string key, label;
    std::vector<range> ranges;
  };

  /// What decides the accesses of a launch, besides its data.
  struct launch {
    auto operator<=>(const launch&) const = default;

    std::uint64_t form = 0;
    bool overlaps = false;
    std::vector<std::uint64_t> size, asked_group;
    std::map<std::string, std::uint64_t> integers; ///< In two's complement.
  };

  /// Adds the events of one process. `name` is for errors.
  void add(std::string_view text, const std::string& name);

  /// Runs the program with tracing, and reads the traces of all its processes. Sets `status`.
  static trace of_run(const command_line& program, std::vector<std::pair<std::string, std::string>> settings,
                      int& status);

  std::map<std::string, timing> kernels, builds, transfers;
  std::map<std::string, traffic> captures; ///< Explicit copies are one entry, and so is all that was brought home.
  std::map<std::string, std::size_t> standard_calls; ///< By their lines, and where they ran.
  std::map<std::string, std::set<launch>> launches;  ///< By their kernels' identities.
  std::map<call_stack, touches> brought_home;
  std::map<std::string, double> peak_bytes;
  std::vector<buffer> never_freed;
  std::vector<step> steps;
  std::size_t processes = 0;
};

void print_profile(const trace& run, const frame_table& frames, std::ostream& out);

/// Prints the first difference, or that there is none. Returns whether they agree.
bool compare_steps(const trace& first, const trace& second, const std::string& first_name,
                   const std::string& second_name, double tolerance, std::ostream& out);

} // namespace ferry::tools
