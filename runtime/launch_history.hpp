// A kernel's recent launches. Loops launch the same kernel over the same few buffers, and planning each such launch
// anew would add a tenth or more to its cost on a CPU.
#pragma once

#include <ferry/runtime/findings.hpp>
#include <ferry/runtime/program.hpp>

namespace ferry::detail {

/// A launch that was one call to the driver, with all its memory in buffers, and everything that its plan rested on.
struct past_launch {
  /// A captured number that the choice of the program depended on.
  struct condition {
    std::uintptr_t at;
    std::size_t size;
    known_bits known;
  };
  /// A captured number that is an argument.
  struct input {
    std::uintptr_t at;
    std::size_t size, word;
  };
  struct buffer_use {
    allocation* buffer;
    interval bytes;
    bool writes;
  };

  /// Whether its plan would serve. Only then are `inputs` and `uses` safe to follow.
  bool fits(std::uint64_t queue, const kernel_image& image, const void* kernel_closure, const launch_request& next) {
    return closure == kernel_closure && queue_id == queue && request.size == next.size &&
           request.settings.group_size == next.settings.group_size &&
           request.settings.time_slice == next.settings.time_slice && found.still_hold(image.symbols) &&
           std::ranges::all_of(conditions, [](const condition& c) { return c.known.holds(read_host(c.at, c.size)); });
  }

  std::uint64_t queue_id = 0;
  const void* closure = nullptr;
  launch_request request{};
  findings found;
  std::vector<condition> conditions;

  std::vector<input> inputs;
  std::vector<buffer_use> uses;
  kernel_call call;
  bool may_fail = false, may_print = false;
};

class launch_history {
public:
  past_launch* find(std::uint64_t queue, const kernel_image& image, const void* closure,
                    const launch_request& request) {
    if (rest_ != 0) {
      --rest_;
      return nullptr;
    }
    for (past_launch& past : launches_)
      if (past.fits(queue, image, closure, request)) {
        ++hits_;
        return &past;
      }
    if (++misses_ < most_misses) return nullptr;
    // It starts afresh. Searching costs time too, so it first sits out some launches if few have repeated.
    rest_ = hits_ < misses_ ? longest_rest : 0;
    hits_ = misses_ = 0;
    launches_.clear();
    return nullptr;
  }

  bool has_room() const { return rest_ == 0 && launches_.size() < most_launches; }
  void add(past_launch launch) { launches_.push_back(std::move(launch)); }

  static constexpr std::size_t most_launches = 8, most_misses = 24, longest_rest = 500;

private:
  std::vector<past_launch> launches_;
  std::size_t hits_ = 0, misses_ = 0, rest_ = 0;
};

} // namespace ferry::detail
