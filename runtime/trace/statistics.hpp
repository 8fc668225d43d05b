// Counts what the runtime does, for tests and for code that times itself.
#pragma once

#include <ferry/runtime/support/config.hpp>

#include <atomic>
#include <cstddef>

namespace ferry::detail {

template <class Count> struct basic_statistics {
  Count bytes_to_device, bytes_to_host, staged_transfers, programs_built, programs_loaded, launches_planned,
      pieces_enqueued, contests_begun, contests_ended;

  std::size_t programs() const { return programs_built + programs_loaded; }
};

using statistics = basic_statistics<std::size_t>;
FERRY_DETAIL_SHARED inline basic_statistics<std::atomic<std::size_t>> totals{};

inline void count_one(std::atomic<std::size_t>& total) { total.fetch_add(1, std::memory_order_relaxed); }

} // namespace ferry::detail
