// What the threads of a CUDA block can do together. The headers call "ferry.thread.NAME", with a mask of lanes, a
// value, an operand and a width; the compiler makes NVIDIA's instructions of that, or schedules the threads.
#pragma once

#include <cstdint>

namespace ferry::detail {

inline constexpr unsigned most_cuda_threads = 1024;

enum class thread_operation : std::uint8_t {
  // These wait for the lanes of a mask.
  shuffle_index,
  shuffle_up,
  shuffle_down,
  shuffle_xor,
  ballot,
  match,
  sync_warp,
  active_mask, ///< Waits for the lanes that are behind it in the code, and gives those that are with it.
  count,       ///< A barrier that counts the values which are not 0.
  clock,       ///< It waits for nobody, and has 64 bits.
  // Only the scheduler has the rest.
  step, ///< As `active_mask`.
  poll, ///< The thread is in a loop that waits for another.
  barrier,
  ended,
  failed,
  released, ///< The thread may go on.
};

inline constexpr const char* thread_operation_names[] = {"shuffle_index", "shuffle_up", "shuffle_down", "shuffle_xor",
                                                         "ballot",        "match",      "sync_warp",    "active_mask",
                                                         "count",         "clock"};

} // namespace ferry::detail
