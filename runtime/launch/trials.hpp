// Runs a contest's trials. They have a stream of their own, since timing slows all of a stream's commands on some GPUs.
#pragma once

#include <ferry/runtime/launch/contest.hpp>
#include <ferry/runtime/queue/queue_state.hpp>

namespace ferry::detail {

/// A launch that may become a trial.
struct trial_launch {
  enum class outcome : std::uint8_t { impossible, not_built, ran };

  outcome result = outcome::impossible;
  std::unique_ptr<timed_commands> commands;
};

class trial_stream {
public:
  /// Makes the call in its place among the queue's commands.
  [[gnu::cold]] std::unique_ptr<timed_commands> run(queue_state& q, const kernel_call& call,
                                                    const std::string& location) {
    if (!commands_) commands_ = q.device.driver->make_stream(stream_timing::everything);
    // After an error, the queue does not know of the kernel.
    const auto finish = [](stream* own) { or_report([&] { own->finish(); }); };
    std::unique_ptr<stream, decltype(finish)> on_error(commands_.get());
    commands_->follow(*q.commands->mark());
    commands_->run(call, location);
    q.commands->follow(*commands_->mark());
    count_one(totals.pieces_enqueued);
    return on_error.release()->take_timed_commands();
  }

private:
  std::unique_ptr<stream> commands_;
};

} // namespace ferry::detail
