// Runs the kernels that generate_captures.cpp writes, on a device and on the host, and compares what they leave.
#pragma once

#include "wiring.hpp"

#include <atomic>
#include <utility>

/// One graph's launches, on the device or on the host.
class trial {
public:
  /// Where the kernel is to run.
  enum class place : std::uint8_t { device, host };
  /// No kernel has more items that do anything.
  static constexpr std::size_t most_active = 4;

  trial(place where, std::uint64_t seed, bool is_hot);

  wiring& wires() { return wires_; }

  /// Makes room for one result from each item.
  void use_results(bool in_buffer);
  std::span<u32> results() { return results_; }

  /// Items from `active` on must do nothing, so that a launch can be as large as it takes to be hot.
  template <class Body> void launch(std::size_t active, Body&& body) {
    if (where_ == place::device) return ferry::parallel_for(queue_, is_hot_ ? hot_items : active, body);
    for (std::size_t i = 0; i < active; ++i) body(i);
  }

  /// Calls `launch_kernel` several times, and changes the wiring between some of the calls.
  void run(const std::function<void()>& launch_kernel);

  struct outcome {
    graph_state state;
    std::string error; ///< The launch's, which ends the trial.
    bool may_be_refused = false, lost_ticks = false;
  };
  const std::vector<outcome>& outcomes() const { return outcomes_; }

private:
  static constexpr std::size_t hot_items = std::size_t{1} << 22;

  outcome launch_once(const std::function<void()>& launch_kernel, bool is_last);

  place where_;
  bool is_hot_;
  ferry::queue& queue_;
  wiring wires_;
  ferry::buffer<u32> results_in_buffer_;
  std::vector<u32> results_on_host_;
  std::span<u32> results_;
  std::vector<outcome> outcomes_;
};

struct random_kernel {
  unsigned seed;
  void (*run)(trial&);
};

template <class Graph> void run_graph(trial& t) {
  const auto graph = std::make_unique<Graph>();
  graph->wire(t, t.wires());
  t.run([&] { graph->launch(t); });
}

/// The whole of a program's `main`. `--kernels COUNT` runs only the first few, `--wirings COUNT` says how many graphs
/// each gets, and `--cold` leaves out the large launches.
int compare_with_host(std::span<char*> arguments, std::initializer_list<random_kernel> all);

// For the kernels.

inline u32 mix(u32 hash, u32 value) { return (hash ^ value) * 0x9e3779b1 + (hash >> 15); }
/// An index below `limit` that depends on all of `hash`.
inline u32 pick(u32 hash, u32 limit) { return (hash >> 9) % limit; }
template <class T> [[gnu::noinline]] void add_through_call(T& target, u32 amount) { target += amount; }

struct material {
  u32 density;
};
