// Decides where a standard call runs; docs/stdpar.md has the rules.
#pragma once

#include <ferry/runtime/api/devices.hpp>
#include <ferry/runtime/api/standard_api.hpp>
#include <ferry/runtime/intercept/clock_calls.hpp>
#include <ferry/runtime/launch/ahead.hpp>
#include <ferry/runtime/protection/requests.hpp>
#include <ferry/runtime/support/catching.hpp>
#include <ferry/runtime/support/open_call.hpp>

#include <exception>
#include <set>

namespace ferry::detail {

enum class stdpar_mode : std::uint8_t { automatic, device, host };

inline stdpar_mode stdpar_setting() {
  const std::string_view text = setting("FERRY_STDPAR");
  if (text.empty() || text == "auto") return stdpar_mode::automatic;
  if (text == "device") return stdpar_mode::device;
  if (text != "host") refuse_setting("FERRY_STDPAR", "'auto', 'device' or 'host'");
  return stdpar_mode::host;
}

/// The queue of this thread's latest standard call. A default queue is never destroyed.
inline constinit thread_local open_queue* queue_of_standard_calls = nullptr;

class call_placer : immovable {
public:
  explicit call_placer(const standard_call& call) : call_(call), image_(*call.image) {}

  /// Returns false if the caller is to run the serial algorithm.
  bool run() {
    static const stdpar_mode mode = stdpar_setting();
    mode_ = mode;
    if (image_.refusal) return run_on_host(image_.refusal);
    if (mode_ == stdpar_mode::host) return run_on_host("FERRY_STDPAR is 'host'");

    const bool may_stay = mode_ == stdpar_mode::automatic && work() < least_work_for_device && !is_given_device_data();
    // Only a launch can tell what the user's code reaches, and which ranges are written.
    const bool is_in_doubt = protection_has_begun && (image_.runs_user_code || is_given(has_copies));
    if (may_stay && !is_in_doubt) return run_on_host(too_small);

    device_state& device = default_state();
    if (device.info.is_host) return run_on_host("the default device is the host");
    open_call state{.arguments = call_.arguments, .may_stay = may_stay && call_.can_unwind};
    const std::optional<std::string> problem = run_on(device, state);
    if (!problem) return after_device(device);
    if (state.has_stayed) return run_on_host(too_small);
    if (state.has_effects || !call_.can_unwind) end_process(*problem);
    if (mode_ != stdpar_mode::device) warn_once(*problem);
    return run_on_host(*problem);
  }

private:
  /// In operations. Below it, one host thread is done before a device has the data; see docs/performance.md.
  static constexpr double least_work_for_device = 1 << 17;
  /// What a loop of unknown length counts as.
  static constexpr double cost_of_loop = 512;
  /// The host's threads take about as long to start each item.
  static constexpr double least_cost_for_threads = 8;
  static constexpr const char* too_small = "it is small, and its data is at home";

  bool has_loop() const { return image_.cost == unbounded_cost; }
  double cost() const { return (has_loop() ? cost_of_loop : image_.cost) * call_.passes; }
  double work() const { return cost() * static_cast<double>(call_.elements); }

  std::string location() const {
    return image_.location ? image_.location : join({call_.site.file, ":", std::to_string(call_.site.line)});
  }
  std::string the_call() const { return join({"the call of std::", call_.name, " at ", location()}); }

  bool is_given(bool (*is_such)(interval)) const {
    bool has_found = false;
    open_call{call_.arguments}.for_each_word([&](std::uintptr_t word) { has_found |= is_such(interval::at(word, 1)); });
    return has_found;
  }
  /// The host cannot use a buffer's elements at all.
  bool is_given_device_data() const { return program_has_buffers || (protection_has_begun && is_given(is_away)); }

  /// Returns the message of an error.
  std::optional<std::string> run_on(device_state& device, open_call& state) {
    if (device.trace) {
      const runtime_scope own_allocations;
      state.label = location();
    }
    const auto close = [](open_call*) { this_call = nullptr; };
    const std::unique_ptr<open_call, decltype(close)> at_the_end(this_call = &state);
    return error_from([&] { queue_ = &call_.run(call_.context, device); });
  }

  bool after_device(device_state& device) const {
    note_place(device.info.name, "");
    queue_of_standard_calls = queue_;
    finish_before_clock = [] {
      const runtime_scope own_allocations;
      if (!drivers_are_gone()) or_report([] { queue_of_standard_calls->state->commands->finish(); });
    };
    // Not before the first call, which would have to share the driver's compiler.
    static constinit thread_local decltype(image_.kernels_begin) known_list = nullptr;
    if (std::exchange(known_list, image_.kernels_begin) != image_.kernels_begin) build_ahead(device);
    return true;
  }

  [[gnu::cold]] void build_ahead(device_state& device) const {
    const device_lock lock = lock_for_use(device);
    if (device.kernels && can_build_in_background(device.info))
      build_likely_forms(device, *device.kernels, {image_.kernels_begin, image_.kernels_end}, call_.elements);
  }

  bool run_on_host(std::string_view reason) {
    if (mode_ == stdpar_mode::device)
      raise({the_call(), " would run on the host, which FERRY_STDPAR=device forbids: ", reason});
    // The host device runs one launch at a time, and the user's code may be waiting for this thread.
    static std::atomic<bool> are_threads_taken{false};
    const bool wants_threads = !image_.is_serial && call_.elements > 1 && cost() >= least_cost_for_threads &&
                               (has_loop() || work() >= least_work_for_device);
    const bool has_threads = wants_threads && !are_threads_taken.exchange(true);
    note_place(has_threads ? "the host's threads" : "one host thread", reason);
    if (!has_threads) return false;

    const auto give_back = [](std::atomic<bool>* flag) { *flag = false; };
    const std::unique_ptr<std::atomic<bool>, decltype(give_back)> at_the_end(&are_threads_taken);
    open_call state{.arguments = call_.arguments};
    if (const std::optional<std::string> problem = run_on(host_state(), state)) end_process(*problem);
    return true;
  }

  void note_place(std::string_view place, std::string_view reason) const {
    // Otherwise the trace's clock would wait for the call.
    const runtime_scope own_clock;
    if (trace_file* trace = trace_file::instance())
      trace->note(location(), "standard call",
                  json::object({{"algorithm", call_.name},
                                {"elements", call_.elements},
                                {"on_device", reason.empty()},
                                {"place", place},
                                {"reason", reason}}));
  }

  [[gnu::cold]] void warn_once(const std::string& reason) const {
    const runtime_scope own_allocations;
    static std::mutex mutex;
    static auto* const warned = new std::set<std::string>;
    const std::lock_guard lock(mutex);
    if (warned->insert(the_call()).second) report({the_call(), " runs on the host: ", reason});
  }

  /// As the standard asks of an exception that leaves the user's code.
  [[noreturn, gnu::cold]] void end_process(const std::string& problem) const {
    report({the_call(), " has failed: ", problem});
    std::terminate();
  }

  const standard_call& call_;
  const call_image& image_;
  stdpar_mode mode_ = stdpar_mode::automatic;
  open_queue* queue_ = nullptr;
};

FERRY_API bool run_standard_call(const standard_call& call) {
  const bool is_inside_another = this_item.thread || this_call;
  return !is_inside_another && call_placer(call).run();
}

} // namespace ferry::detail
