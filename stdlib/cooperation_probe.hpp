// Finds out whether the host can signal a kernel that fills a device, and whether another kernel can then run in the
// room that it leaves. OpenCL promises neither. The kernels count their polls, so each ends whatever the driver does.
#pragma once

#include <ferry/stdlib/stint.hpp>

#include <ctime>

namespace ferry::detail {

/// However they are placed, three quarters of a GPU's compute units are then wholly free, so any kernel fits.
inline std::uint32_t groups_to_keep(device on) {
  return static_cast<std::uint32_t>(std::max<std::size_t>(on.limits().compute_units / 4, 1));
}

/// It is a template so that only the files that use it compile its kernel.
template <class Seconds> class cooperation_probe {
public:
  /// `long_work` is the queue whose kernels are to make way.
  static cooperation run(void* long_work) {
    cooperation_probe probe(*static_cast<queue*>(long_work));
    probe.warm_up();
    const std::uint32_t polls = probe.calibrate();
    // An attempt also fails if the kernel is slow to start, so each gives it longer.
    cooperation best = cooperation::slices;
    for (const long milliseconds : {1, 3, 6})
      if (best != cooperation::offer) best = std::max(best, probe.attempt(polls, {0, milliseconds * 1'000'000}));
    return best;
  }

private:
  /// The first three are not captured, as each new value would ask for a new variant of the kernel.
  struct record {
    std::uint32_t most_polls, earlier_signals, groups_kept;
    std::uint32_t quiet_polls = 0, polls = 0; ///< Group 0's: those that heard nothing, and all before the end.
  };

  explicit cooperation_probe(queue& q)
      : device_(access::state(q.device())), holder_(q), passer_(q.device()), holders_record_(holder_, 1),
        passers_record_(passer_, 1, zeroed{}), shape_(shape_for_persistent(q, {})),
        groups_kept_(groups_to_keep(q.device())) {}

  void listen(queue& q, std::size_t groups, std::span<std::uint32_t> signals, record* shared) const {
    const traced_step step(q, "probe");
    ferry::parallel_items(q, groups, shape_.group_size, {.time_slice = std::chrono::microseconds{}},
                          [signals, shared](item<1> self) {
                            if (self.local_id() == 0)
                              poll(static_cast<std::uint32_t>(self.group_id()), signals, *shared);
                            // The other items hold their places on the device meanwhile.
                            self.barrier();
                          });
    q.wait();
  }

  static void poll(std::uint32_t group, std::span<std::uint32_t> signals, record& shared) {
    const auto read = [](std::uint32_t& word) { return std::atomic_ref(word).load(std::memory_order_relaxed); };
    const stint plan{read(shared.most_polls), signals, read(shared.earlier_signals), read(shared.groups_kept)};
    std::uint32_t polls = 0, quiet_polls = 0;
    for (; polls < plan.steps && !plan.dismisses(group); ++polls) quiet_polls += plan.hear() == request::nothing;
    if (group != 0) return;
    shared.quiet_polls = quiet_polls;
    shared.polls = polls;
  }

  record hold(std::uint32_t polls) {
    const record orders{polls, signals_, groups_kept_};
    copy_bytes(&holder_, {&orders, sizeof orders}, {holders_record_.data(), sizeof orders}, completion::if_host);
    listen(holder_, shape_.groups, signal_word(device_), holders_record_.data());
    return read_back(holder_, holders_record_.data());
  }
  /// It has no memory in common with the other, so nothing but the device makes it wait.
  void pass() { listen(passer_, 1, {}, passers_record_.data()); }

  /// Gets past all that a driver does at a first use. A hot kernel's variant takes its pointers in another way.
  void warm_up() {
    signals_ = send_signal(device_);
    hold(1);
    pass();
    finish_builds();
    hold(1);
  }

  /// The polls that last about 40 ms, whatever the device's speed.
  std::uint32_t calibrate() {
    constexpr Seconds measurable = std::chrono::milliseconds(2), wanted = std::chrono::milliseconds(40);
    constexpr std::uint32_t most_polls = 1U << 24;
    const auto time = [&](std::uint32_t polls) -> Seconds {
      const auto start = std::chrono::steady_clock::now();
      hold(polls);
      return std::chrono::steady_clock::now() - start;
    };
    for (std::uint32_t polls = 64;; polls *= 4) {
      const Seconds elapsed = std::min(time(polls), time(polls));
      if (elapsed >= measurable || polls == most_polls)
        return static_cast<std::uint32_t>(polls * (wanted / std::max(elapsed, measurable)));
    }
  }

  /// As in real use, one thread waits for the long kernel while another signals it and launches.
  cooperation attempt(std::uint32_t most_polls, timespec head_start) {
    std::uint32_t later_signals = signals_;
    auto interrupt = [&] {
      nanosleep(&head_start, nullptr);
      later_signals = send_signal(device_);
      pass();
      later_signals = send_signal(device_);
    };
    const record heard = [&] {
      const auto other = start_helper([](void* action) { (*static_cast<decltype(interrupt)*>(action))(); }, &interrupt);
      return hold(most_polls);
    }();
    signals_ = later_signals;
    // A signal before the first poll proves nothing, and a late one may have come only because another group ended.
    if (heard.quiet_polls == 0 || heard.quiet_polls >= most_polls / 2) return cooperation::slices;
    return heard.polls < most_polls ? cooperation::offer : cooperation::signal;
  }

  device_state& device_;
  queue holder_, passer_;
  scratch<record> holders_record_, passers_record_;
  persistent_shape shape_;
  std::uint32_t groups_kept_, signals_ = 0;
};

} // namespace ferry::detail
