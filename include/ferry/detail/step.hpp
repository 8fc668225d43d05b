#pragma once

#include <ferry/queue.hpp>

#include <span>

namespace ferry::detail {

/// How a trace spells the elements of a result; see `capture::element`.
template <class T> constexpr char element_letter() {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return sizeof(T) == 4 ? 'f' : 'd';
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    const char* letters_by_size = std::is_signed_v<T> ? " bh i   q" : " BH I   Q";
    return letters_by_size[sizeof(T)];
  } else {
    return std::has_unique_object_representations_v<T> ? 'B' : 'x';
  }
}

/// The launches of one algorithm. They differ from device to device, so `ferry compare` takes them as one step.
/// While it lives, their failures are raised in this thread alone.
class traced_step {
public:
  traced_step(queue& q, const char* name) : queue_(q), name_(name), step_(begin_step(access::state(q))) {}
  traced_step(const traced_step&) = delete;
  traced_step& operator=(const traced_step&) = delete;
  ~traced_step() { end_step(step_); }

  template <class T> void result(const char* role, std::span<T> values) const {
    if (step_.is_recorded)
      record_step(access::state(queue_), name_, role, element_letter<T>(), {values.data(), values.size_bytes()});
  }

private:
  const queue queue_; ///< A copy, which keeps the step's state alive.
  const char* name_;
  open_step step_;
};

} // namespace ferry::detail
