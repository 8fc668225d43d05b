// An OpenCL layer that wraps a real driver. It makes calls fail, holds builds, and imitates other devices.
//
// OPENCL_LAYERS names the library. LAYER_IMITATES holds any of these words:
//   discrete    a GPU with memory of its own, and no shared virtual memory; see own_memory.hpp
//   coarse-svm  the same, with coarse-grained shared virtual memory, which the real driver must have
//   strict      1,024 bytes of arguments, no `double`, groups of at most 16 items, and a watchdog
// and those of other_devices.hpp.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>

/// Stops one call of clBuildProgram, so that a test can see what other threads may do during a build.
class build_gate {
public:
  /// The next build waits for `release`. Those after it pass.
  void hold_next();
  /// Returns whether that build has arrived in time.
  bool wait_until_held(std::chrono::seconds patience = std::chrono::seconds(60));
  void release();
  /// The layer calls this before each build.
  void pass();

private:
  enum class phase { open, expecting, holding };
  void enter(phase next);

  std::mutex mutex_;
  std::condition_variable changed_;
  phase phase_ = phase::open;
};

struct layer_state {
  std::atomic<long> calls{0};
  std::atomic<long> failing_call{0}; ///< The value of `calls` at which one fails.
  std::atomic<const char*> failed{nullptr};
  std::atomic<long> live_handles{0};
  std::atomic<std::size_t> bytes_in_use{0}, most_bytes{~std::size_t{0}};
  /// Bytes that have moved between the device and pinned memory. Only a GPU's imitation counts them.
  std::atomic<std::size_t> pinned_bytes_moved{0};
  std::atomic<std::size_t> programs_from_source{0};
  std::atomic<std::size_t> programs_with_fixed_layout{0}; ///< They are told their group and their local memory.
  build_gate builds;
};

layer_state& layer();
