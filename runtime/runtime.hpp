// The whole runtime.
#pragma once

#include <ferry/runtime/dispatch.hpp>
#include <ferry/runtime/transfer.hpp>

namespace ferry::detail {

FERRY_API void throw_error(const char* message) { raise(message); }
FERRY_API void throw_negative_size(long long size) {
  raise("a size must not be negative, but is " + std::to_string(size));
}

FERRY_API statistics current_statistics() {
  return {totals.bytes_to_device, totals.bytes_to_host, totals.programs_built, totals.programs_loaded,
          totals.pieces_enqueued};
}

} // namespace ferry::detail
