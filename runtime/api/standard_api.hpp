// What the standard's algorithms call, beside api.hpp. standard_calls.hpp defines it.
#pragma once

#include <ferry/runtime/abi/call_image.hpp>
#include <ferry/runtime/api/api.hpp>

namespace ferry::detail {

struct standard_call {
  const char* name;
  call_site site;
  const call_image* image;
  std::size_t elements;
  unsigned passes; ///< How often it works on each, roughly.
  std::span<const byte_range> arguments;
  bool can_unwind; ///< `run` was compiled with exceptions.
  /// Runs it on the device's default queue, and returns that.
  open_queue& (*run)(void* context, device_state& device);
  void* context;
};

/// Returns false, with nothing done, if the serial algorithm is to run instead.
FERRY_API bool run_standard_call(const standard_call& call);

} // namespace ferry::detail
