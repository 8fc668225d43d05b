// tests/models/worklist.pml is a model of this file.
#pragma once

#include <ferry/buffer.hpp>
#include <ferry/grid.hpp>
#include <ferry/stdlib/rounds.hpp>

namespace ferry {

namespace detail {
/// Round `r` reads list `r % 2`, whose length is in counter `r % 3`, fills the next list through the next counter,
/// and clears the third, which nothing else touches in that round. So one barrier between rounds is enough.
template <class T> struct worklist_state {
  struct counter {
    alignas(128) std::uint32_t value;
  };
  counter lengths[3];
  std::uint64_t round;
};

/// A worklist's memory, as kernels hold it.
template <class T> struct worklist_view {
  std::span<T> values;
  std::span<worklist_state<T>> state;

  std::uint32_t capacity() const { return static_cast<std::uint32_t>(values.size() / 2); }
  T* list(std::uint64_t round) const { return values.data() + round % 2 * capacity(); }
  std::uint32_t& length(std::uint64_t round) const { return state[0].lengths[round % 3].value; }

  /// Run by one item, at any time in `round`.
  void prepare_after(std::uint64_t round) const {
    length(round + 2) = 0;
    state[0].round = round + 1;
  }
};
} // namespace detail

/// Values to work on in rounds: each round visits the current values and collects those of the next, in no fixed
/// order. More than `capacity()` in one round is a `ferry::error`, after which the list needs `assign` or `clear`.
/// One thread or kernel uses a list at a time.
template <class T> class worklist {
public:
  /// Where a round's body puts the values of the next round.
  class sink {
  public:
    void push(const T& value) const {
      const std::atomic_ref length(*length_);
      const std::uint32_t slot = length.fetch_add(1, std::memory_order_relaxed);
      if (slot < capacity_)
        list_[slot] = value;
      else // However many more come, the counter cannot wrap round to a length that looks valid.
        length.store(capacity_ + 1, std::memory_order_relaxed);
    }

    /// The number of the current round; 0 after `assign`.
    std::size_t round() const { return round_; }

  private:
    friend worklist;
    sink(const detail::worklist_view<T>& view, std::uint64_t round)
        : list_(view.list(round + 1)), length_(&view.length(round + 1)), capacity_(view.capacity()), round_(round) {}

    T* list_;
    std::uint32_t* length_;
    std::uint32_t capacity_;
    std::uint64_t round_;
  };

  /// An item's view of the list inside a persistent kernel. All items must make the same calls.
  class cursor {
  public:
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    std::size_t round() const { return round_; }

    /// One round: `body(value, sink)` for each value, then one `grid::sync`.
    template <class Body> void step(Body&& body) {
      advance(body);
      fail_on_overflow();
    }

  private:
    friend worklist;
    cursor(const grid& g, detail::worklist_view<T> view)
        : grid_(g), view_(view), round_(view.state[0].round), size_(view.length(round_)) {
      // The first round overwrites the number that slower items have yet to read.
      g.sync();
    }

    template <class Body> void advance(Body& body) {
      if (grid_.global_id() == 0) view_.prepare_after(round_);
      const T* values = view_.list(round_);
      const sink next(view_, round_);
      grid_.parallel_for(size_, [&](std::size_t i) { body(values[i], next); });
      size_ = view_.length(++round_);
    }

    bool overflowed() const { return size_ > view_.capacity(); }
    void fail_on_overflow() const {
      if (overflowed()) FERRY_DETAIL_FAIL("a worklist overflowed; give it a larger capacity");
    }

    grid grid_;
    detail::worklist_view<T> view_;
    std::uint64_t round_;
    std::uint32_t size_;
  };

  worklist(queue& q, detail::count auto capacity)
      : queue_(q), values_(q, 2 * checked(detail::to_size(capacity))), state_(q, 1) {}
  explicit worklist(detail::count auto capacity) : worklist(default_queue(), capacity) {}

  std::size_t capacity() const { return values_.size() / 2; }

  /// Makes `values`, on the host or the device, the values of round 0.
  template <range R> void assign(const R& values) {
    const std::size_t count = detail::elements(values).size();
    require_room(count);
    ferry::copy(queue_, values, values_);
    detail::worklist_state<T> fresh{};
    fresh.lengths[0].value = static_cast<std::uint32_t>(count);
    detail::copy_bytes(&queue_, {&fresh, sizeof fresh}, {state_.data(), sizeof fresh}, detail::completion::if_host);
  }
  void assign(std::initializer_list<T> values) { assign(std::span(values)); }
  void clear() { detail::zero_bytes(queue_, {state_.data(), sizeof(detail::worklist_state<T>)}); }

  /// These three are for the host, and wait for the device.
  std::size_t size() { return look().size; }
  bool empty() { return size() == 0; }
  std::vector<T> to_vector() {
    const position now = look();
    std::vector<T> values(now.size);
    ferry::copy(queue_, std::span(view().list(now.round), now.size), values);
    return values;
  }

  /// One round, as a launch of its own: `body(value, sink)` for each value. Returns the size of the next round.
  template <class Body> std::size_t step(const options& settings, Body&& body) {
    return launch_round(settings, look(), body).size;
  }
  template <class Body> std::size_t step(Body&& body) { return step(options{}, body); }

  /// Runs rounds until one pushes nothing. Waits, and returns how many there were.
  template <class Body> std::size_t drain(const options& settings, round_mode mode, Body&& body) {
    position now = look();
    if (now.size == 0) return 0;
    return detail::run_rounds(queue_, settings, mode, [&](round_mode chosen, std::size_t, const detail::stint& plan) {
      const std::uint64_t first = now.round;
      if (chosen == round_mode::persistent)
        now = launch_rounds(settings, plan, body);
      else
        while (now.size != 0 && now.round - first < plan.steps) now = launch_round(settings, now, body);
      return detail::round_progress{static_cast<std::uint32_t>(now.round - first), now.size == 0};
    });
  }
  template <class Body> std::size_t drain(const options& settings, Body&& body) {
    return drain(settings, round_mode::fastest, body);
  }
  template <class Body> std::size_t drain(Body&& body) { return drain(options{}, body); }

  /// For a persistent kernel of your own; includes a `grid::sync`. Goes on from where the last launch stopped.
  cursor open(const grid& g) {
    const cursor opened(g, view());
    opened.fail_on_overflow();
    return opened;
  }

private:
  friend detail::stint_taker;

  struct position {
    std::uint64_t round;
    std::uint32_t size;
  };

  static std::size_t checked(std::size_t capacity) {
    if (capacity > detail::top_bit) detail::throw_error("a worklist holds at most 2^31 values");
    return capacity;
  }

  void require_room(std::size_t count) const {
    if (count > capacity()) detail::throw_error("a worklist overflowed; give it a larger capacity");
  }

  detail::worklist_view<T> view() { return {{values_.data(), values_.size()}, {state_.data(), 1}}; }

  position look() {
    const detail::worklist_state<T> state = detail::read_back(queue_, state_.data());
    const position now{state.round, state.lengths[state.round % 3].value};
    require_room(now.size);
    return now;
  }

  template <class Body> position launch_round(const options& settings, position now, Body& body) {
    // An empty round still counts, as it does for a cursor.
    ferry::parallel_for(queue_, std::max(now.size, 1U), settings, [&body, memory = view(), now](std::size_t i) {
      if (i == 0) memory.prepare_after(now.round);
      const T* values = memory.list(now.round);
      const sink next(memory, now.round);
      if (i < now.size) body(values[i], next);
    });
    return look();
  }

  /// Stops at an overflow and leaves the error to the host, since a kernel that can fail has slower barriers.
  template <class Body> position launch_rounds(const options& settings, const detail::stint& plan, Body& body) {
    detail::launch_stint(queue_, settings, plan, [&body, memory = view(), plan](grid g) {
      cursor at(g, memory);
      detail::round_keeper keeper(g, plan);
      do {
        at.grid_ = keeper.members();
        for (; !at.empty() && !at.overflowed() && keeper.begin_round(); keeper.end_round()) at.advance(body);
      } while (keeper.goes_on_with_fewer());
    });
    return look();
  }

  queue queue_;
  buffer<T> values_;
  buffer<detail::worklist_state<T>> state_;
};

} // namespace ferry
