// Queues of high priority, and the stints that cooperative kernels take beside them.
#pragma once

#include <ferry/runtime/api/memory.hpp>
#include <ferry/runtime/support/helper_thread.hpp>
#include <ferry/runtime/support/settings.hpp>

namespace ferry::detail {

inline cooperation cooperation_setting() {
  const std::string_view text = setting("FERRY_COOPERATION");
  if (text.empty()) return cooperation::offer;
  for (std::size_t i = 0; i < std::size(cooperation_names); ++i)
    if (text == cooperation_names[i]) return static_cast<cooperation>(i);
  refuse_setting("FERRY_COOPERATION", "'offer', 'signal', 'slices' or 'off'");
}

[[gnu::cold]] FERRY_API std::shared_ptr<open_queue> make_urgent_queue(device_state& device) {
  const cooperation allowed = cooperation_setting();
  std::shared_ptr<open_queue> made = make_queue(device);
  made->is_urgent = true;
  device.way.allowed = allowed;
  ++device.way.urgent_queues;
  return made;
}

[[gnu::cold]] inline void make_signal_line(open_queue& q) {
  signal_line made;
  made.storage = allocate_storage(q, 1, sizeof *made.word, alignof(std::uint32_t), nullptr);
  made.word = static_cast<std::uint32_t*>(made.storage.get());
  enqueue_fill(q, {made.word, sizeof *made.word}, {});
  wait_for(q);
  const device_info& info = q.device.info;
  const device_lock lock = lock_for_use(q.device);
  if (info.host_memory != host_access::direct || !info.features.shared_virtual_memory) {
    made.memory = owner_of(interval::of({made.word, 0}))->memory.get();
    made.carrier = queue_state::make(q.device);
    made.source = made.carrier->borrow_host_block(sizeof *made.word);
  }
  q.device.way.line = std::move(made);
}

FERRY_API cooperation cooperation_for(open_queue& q, cooperation (*probe)(void*), void* context) {
  right_of_way& way = q.device.way;
  if (way.urgent_queues == 0 || q.is_urgent) return cooperation::off;
  const cooperation allowed = way.allowed;
  if (allowed <= cooperation::slices) return allowed;
  if (!groups_can_wait(q)) return cooperation::slices;

  const std::lock_guard only_one(way.probing);
  if (way.found == cooperation::off) {
    if (!way.line.word) make_signal_line(q);
    way.found = probe(context);
    way.line.finish();
  }
  // The probe has another kernel and other arguments, which a driver may treat otherwise.
  constexpr unsigned most_missed = 3;
  if (way.missed_signals >= most_missed) way.found = cooperation::slices;
  return std::min(allowed, way.found.load());
}

FERRY_API std::span<std::uint32_t> signal_word(device_state& device) { return {device.way.line.word, 1}; }
FERRY_API std::uint32_t send_signal(device_state& device) { return device.way.signal(); }

[[gnu::cold]] FERRY_API std::shared_ptr<void> start_helper(void (*action)(void*), void* context) {
  struct helper {
    helper(void (*action)(void*), void* context) : action(action), context(context) {}
    void operator()() const { action(context); }

    void (*const action)(void*);
    void* const context;
    helper_thread thread{*this};
  };
  const runtime_scope own_allocations;
  return std::make_shared<helper>(action, context);
}

struct open_stint : immovable {
  open_stint(right_of_way& way, bool listens) : way(way), earlier_signals(way.await_stint(listens)), listens(listens) {}
  ~open_stint() {
    if (listens) or_report([&] { way.stop_listening(earlier_signals, has_ended); });
  }
  /// The work of `recaller`. The thread that launches cannot do it, as it may be waiting for the kernel.
  void operator()() const { way.recall_groups(earlier_signals, has_ended); }

  right_of_way& way;
  const std::uint32_t earlier_signals;
  const bool listens;
  bool has_ended = false;
  std::optional<helper_thread> recaller;
};

FERRY_API std::shared_ptr<open_stint> begin_stint(open_queue& q, cooperation how, std::uint32_t& earlier_signals) {
  const runtime_scope own_allocations;
  auto stint = std::make_shared<open_stint>(q.device.way, how >= cooperation::signal);
  if (how == cooperation::offer) stint->recaller.emplace(*stint);
  earlier_signals = stint->earlier_signals;
  return stint;
}

FERRY_API void judge_hearing(open_stint& stint, bool ran_to_its_limit, std::chrono::nanoseconds step) {
  if (!stint.listens) return;
  const auto ample_time = 4 * (longest_offer + step);
  if (!ran_to_its_limit)
    stint.way.missed_signals = 0;
  else if (stint.way.age_of_signal(stint.earlier_signals) > ample_time)
    ++stint.way.missed_signals;
}

} // namespace ferry::detail
