// The whole runtime, and the public functions that belong to no one part of it.
#pragma once

#include <ferry/runtime/common.hpp>
#include <ferry/runtime/enqueue.hpp>
#include <ferry/runtime/transfer.hpp>

namespace ferry::detail {

FERRY_API statistics current_statistics() {
  return {totals.bytes_to_device, totals.bytes_to_host,    totals.programs_built,
          totals.programs_loaded, totals.launches_planned, totals.pieces_enqueued};
}

} // namespace ferry::detail

namespace ferry {

FERRY_API queue::queue() : queue(default_device()) {}

FERRY_API queue::queue(ferry::device on) {
  detail::device_state& device = detail::access::state(on);
  const std::lock_guard lock(device.mutex);
  auto state = std::make_shared<detail::queue_state>(device);
  std::erase_if(device.resources->queues, [](const auto& entry) { return entry.expired(); });
  device.resources->queues.push_back(state);
  // Allocations keep the state alive too, so the user's handles have a count of their own.
  state_ = {state.get(), [state](detail::queue_state*) mutable {
              detail::drain(*state);
              const std::lock_guard guard(state->device.mutex);
              state->failure.reset();
              state->output.reset();
              state.reset();
            }};
}

FERRY_API void queue::wait() {
  std::unique_lock lock(state_->device.mutex);
  if (const std::string failure = state_->finish(lock); !failure.empty()) detail::raise(failure);
}

FERRY_API device queue::device() const { return detail::access::wrap(state_->device); }

} // namespace ferry
