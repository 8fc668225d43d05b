// A kernel's atomics act on the device's copy of host memory. Two launches that each had a copy of one counter would
// lose each other's updates, so the second waits until the first has brought its own home.
#pragma once

#include <ferry/runtime/capture/resolved.hpp>
#include <ferry/runtime/queue/device_core.hpp>

#include <condition_variable>

namespace ferry::detail {

/// The launches with atomics that are in progress on one device. The device's lock must be held.
class atomic_writers : immovable {
public:
  /// Lists a launch for as long as it lives.
  class entry : immovable {
  public:
    entry(atomic_writers& list, const resolved_captures& captures) : list_(list), captures_(captures) {
      list.launches_.push_back(&captures);
    }
    ~entry() {
      std::erase(list_.launches_, &captures_);
      list_.has_ended_.notify_all();
    }

  private:
    atomic_writers& list_;
    const resolved_captures& captures_;
  };

  /// Returns whether it has waited, and so let go of the lock.
  bool await_others(const resolved_captures& captures, device_lock& lock) {
    const auto is_in_the_way = [&](const resolved_captures* other) { return write_same_bytes(captures, *other); };
    const auto is_free = [&] { return std::none_of(launches_.begin(), launches_.end(), is_in_the_way); };
    if (is_free()) return false;
    has_ended_.wait(lock, is_free);
    return true;
  }

private:
  static bool write_same_bytes(const resolved_captures& first, const resolved_captures& second) {
    bool is_shared = false;
    first.for_each_area([&](const area& one) {
      if (!one.written || one.buffer) return;
      second.for_each_area([&](const area& other) { is_shared |= other.written && other.bytes.overlaps(one.bytes); });
    });
    return is_shared;
  }

  std::vector<const resolved_captures*> launches_;
  std::condition_variable has_ended_;
};

} // namespace ferry::detail
