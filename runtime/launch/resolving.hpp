// Resolves the captures of a form, with the help that it needs from the device. A launch is planned from those.
#pragma once

#include <ferry/runtime/capture/assumptions.hpp>
#include <ferry/runtime/capture/resolve.hpp>
#include <ferry/runtime/launch/arguments.hpp>
#include <ferry/runtime/memory/commands.hpp>
#include <ferry/runtime/queue/threads.hpp>

namespace ferry::detail {

/// The values of one launch that hold memory. They are used again, so that a launch need not allocate.
struct launch_values {
  address_cache buffers;
  observations seen;
  resolved_captures captures;
  kernel_arguments arguments;
  std::vector<std::uint64_t> knobs;
};

/// Does what resolving has asked for.
[[gnu::noinline]] inline void supply(queue_state& q, resolved_captures& captures, device_lock& lock) {
  if (!captures.unsettled.empty()) {
    await_incoming(q.device, captures.unsettled, lock);
    // Other threads' work may have changed them meanwhile.
    captures.device_words.clear();
    return;
  }
  // The lock is kept, so that no work comes between these reads and the kernel.
  const work doing = begin_work(q, "captures");
  wait_on_error guard(q);
  for (device_word& word : captures.device_words)
    if (!std::exchange(word.is_fetched, true))
      transfer(doing, direction::to_host, *word.buffer, word.bytes, &word.bits);
  q.commands->finish();
  guard.dismiss();
}

/// Fills `values.captures` and `values.seen`. It may let go of the lock.
[[gnu::always_inline]] inline form_verdict resolve_form(queue_state& q, const launch_site& site, const form& code,
                                                        bool wants_observations, launch_values& values,
                                                        device_lock& lock) {
  const capture_inputs in{q.device, site.kernel, code, site.request.image->symbols, site.request.closure, &site};
  values.captures.device_words.clear();
  for (;;) {
    values.seen.restart(in.symbols, wants_observations);
    resolve_captures(in, values.buffers, values.seen, values.captures);
    if (values.captures.is_complete()) return check_assumptions(code, values.captures);
    supply(q, values.captures, lock);
  }
}

} // namespace ferry::detail
