// A queue's state. The other files of this folder say what happens to it; for all, the device's lock must be held.
#pragma once

#include <ferry/runtime/queue/print_buffer.hpp>
#include <ferry/runtime/queue/strand.hpp>
#include <ferry/runtime/queue/timeline.hpp>

namespace ferry::detail {

struct queue_state : std::enable_shared_from_this<queue_state> {
  /// This queue's later work comes after so much of another's.
  struct predecessor {
    std::weak_ptr<queue_state> queue;
    std::uint64_t serial;
  };
  /// Something that must live until a marker is done.
  struct keepsake {
    std::unique_ptr<marker> until;
    std::shared_ptr<const void> thing;
  };

  queue_state(device_core& device, std::unique_ptr<stream> given)
      : device(device), commands(std::move(given)), times(device, *commands), output(device, *commands) {}

  [[gnu::cold]] static std::shared_ptr<queue_state> make(device_core& device,
                                                         stream_timing timing = stream_timing::nothing) {
    return make(device, device.driver->make_stream(device.trace ? stream_timing::everything : timing));
  }
  [[gnu::cold]] static std::shared_ptr<queue_state> make(device_core& device, std::unique_ptr<stream> commands) {
    auto made = std::make_shared<queue_state>(device, std::move(commands));
    std::erase_if(device.queues, [](const auto& entry) { return entry.expired(); });
    device.queues.push_back(made);
    return made;
  }

  host_block borrow_host_block(std::size_t size) { return device.host_blocks.take(device.info, *commands, size); }

  device_core& device;
  const std::unique_ptr<stream> commands;
  /// Each unit of work gets the next serial. All up to `finished` is known to be done.
  std::uint64_t begun = 0, finished = 0;
  std::vector<predecessor> predecessors;
  std::deque<keepsake> keepsakes;
  std::vector<std::shared_ptr<strand>> strands;
  std::vector<std::unique_ptr<device_memory>> spare_records; ///< Clear ones, from threads that have ended.
  bool is_exposed = false; ///< The program has its handle, and may enqueue work that has no serial.
  timeline times;
  print_buffer output;
};

/// One unit of work, such as a launch or a copy, while its commands are enqueued.
/// The lock must be held from its start to its last command: whoever waits takes all serials so far to be enqueued.
struct work {
  work(queue_state& queue, const std::shared_ptr<strand>& owner, const char* purpose)
      : queue(queue), owner(owner), serial(++queue.begun), purpose(purpose) {}

  queue_state& queue;
  const std::shared_ptr<strand>& owner;
  const std::uint64_t serial;
  const char* const purpose; ///< The trace says what each transfer is for.
};

} // namespace ferry::detail
