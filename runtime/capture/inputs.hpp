// What resolving starts from.
#pragma once

#include <ferry/runtime/capture/resolved.hpp>

namespace ferry::detail {

struct capture_inputs {
  const device_core& device;
  const descriptor& kernel;
  const form& code;
  const void* const* symbols;
  const void* closure;
  const void* stack_floor = nullptr; ///< A variable of the runtime's, below all of the program's frames.

  /// The start of a message about a capture.
  std::string the_kernel() const { return "the kernel at " + kernel.location; }
};

/// Whether the host bytes may be read now. If not, it says so in `out`.
inline bool is_settled(const capture_inputs& in, interval bytes, resolved_captures& out) {
  for (const incoming_copy& copy : in.device.incoming)
    if (copy.bytes.overlaps(bytes)) {
      out.unsettled = copy.bytes;
      return false;
    }
  return true;
}

/// The bytes that the kernel uses through a pointer, if it uses no variable index.
inline interval fixed_reach(const capture& plan, std::uintptr_t address) {
  return {address + plan.begin, address + plan.end};
}

} // namespace ferry::detail
