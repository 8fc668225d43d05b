#pragma once

#include <ferry/detail/grid_protocol.hpp>
#include <ferry/detail/inner_loop.hpp>
#include <ferry/detail/memory.hpp>
#include <ferry/detail/primitives.hpp>
#include <ferry/detail/step.hpp>
#include <ferry/item.hpp>

namespace ferry {

namespace detail {
/// A group's result in `grid::reduce`.
struct grid_slot {
  alignas(128) std::byte bytes[256];
};

/// What the items of one group share.
struct grid_group_state {
  membership self;
  std::uint32_t vote, answer;
};

enum class state_byte : unsigned char {};

/// Each launch has a new `grid_state`. It captures the block that those come from, so that it can be a replay.
template <class Body> class grid_state_place {
public:
  /// One type for all kernels, but named only in files that have one.
  using byte = std::conditional_t<true, state_byte, Body>;

  explicit grid_state_place(const cleared_memory& memory)
      : block_(static_cast<byte*>(const_cast<void*>(memory.block.data)), memory.block.size),
        address_(reinterpret_cast<std::uintptr_t>(memory.start.get())) {}

  grid_state* get() const {
    return reinterpret_cast<grid_state*>(&block_[address_ - reinterpret_cast<std::uintptr_t>(block_.data())]);
  }

private:
  std::span<byte> block_;
  std::uintptr_t address_; ///< A variant would take a small offset for a constant.
};

class round_keeper;
template <class Body> std::size_t launch_persistent(queue& q, const options& settings, Body& body, bool count_only);
} // namespace detail

/// One item of `persistent`. All its groups run at once, so they may wait for each other. Every item must make the
/// same calls of `sync`, `parallel_for`, `any`, `reduce` and `once`, in the same order.
class grid : public item<1> {
public:
  /// The items in all groups.
  std::size_t size() const { return group_count() * group_size(); }

  /// Waits for all items, and makes their writes visible to each other.
  void sync() const {
    barrier();
    if (local_id() == 0) meet();
    barrier();
  }

  /// Shares out the indices of `size`, and ends with `sync()`.
  template <launch_size Size, class Body> void parallel_for(Size size, Body&& body) const {
    const extent shape(size);
    const share mine = share_of(shape.count());
    for (std::size_t i = mine.first; i < mine.end; i += mine.step) detail::call_inner(body, shape, i, 0);
    sync();
  }

  /// A `sync()` that tells every item whether any item voted yes.
  bool any(bool vote) const {
    // Each round has its own number, so no flag is ever cleared.
    const std::uint32_t round = ++*round_;
    if (vote) std::atomic_ref(shared_->vote).store(round, std::memory_order_relaxed);
    barrier();
    if (local_id() == 0) {
      const std::atomic_ref all(state_->votes[round % 2]);
      if (shared_->vote == round) all.store(round, std::memory_order_relaxed);
      meet();
      shared_->answer = all.load(std::memory_order_relaxed) == round;
    }
    barrier();
    return shared_->answer != 0;
  }

  /// Runs `action` in one item, between two `sync()`.
  template <class Action> void once(Action&& action) const {
    sync();
    if (global_id() == 0) action();
    sync();
  }

  /// Combines `init` and `body`'s result for each index, and gives every item the answer. Includes a `sync()`.
  /// `op` must be associative and commutative. The order depends on how many groups were discovered.
  template <launch_size Size, class T, class Op, class Body> T reduce(Size size, T init, Op&& op, Body&& body) const {
    static_assert(sizeof(T) <= sizeof(detail::grid_slot) && alignof(T) <= alignof(detail::grid_slot),
                  "grid::reduce takes values of at most 256 bytes");
    const extent shape(size);
    const std::size_t count = shape.count(), me = local_id();
    // Two sets of slots, used in turn: a slow group may still be reading the last one.
    detail::grid_slot* slots = slots_ + ++*round_ % 2 * group_count();
    const auto slot = [&](std::size_t group) -> auto& { return *reinterpret_cast<detail::maybe<T>*>(slots + group); };

    const share mine = share_of(count);
    if (group_id() < mine.busy_groups) {
      const std::size_t holders = std::min(count - group_id() * group_size(), group_size());
      const T sum = fold<T>(mine, holders, op, [&](std::size_t i) { return T(detail::call_inner(body, shape, i, 0)); });
      if (me == 0) slot(group_id()).set(sum);
    }
    sync();
    if (count == 0) return init;
    return op(init, fold<T>({me, mine.busy_groups, group_size(), 0}, std::min(mine.busy_groups, group_size()), op,
                            [&](std::size_t i) { return slot(i).value; }));
  }

private:
  friend detail::round_keeper;
  template <class Body> friend std::size_t detail::launch_persistent(queue&, const options&, Body&, bool);

  grid(detail::grid_state* state, detail::grid_slot* slots, detail::grid_group_state* shared, std::uint32_t* round)
      : item(shared->self.id, shared->self.groups), state_(state), slots_(slots), shared_(shared), round_(round) {}

  struct share {
    std::size_t first, end, step;
    std::size_t busy_groups; ///< The groups with any share come first.
  };

  /// Neighbouring items take neighbouring indices; a group of one item, as on a CPU, takes a contiguous run.
  share share_of(std::size_t count) const {
    if (group_size() != 1)
      return {global_id(), count, size(), std::min((count + group_size() - 1) / group_size(), group_count())};
    const std::size_t length = count / group_count() + 1;
    return {group_id() * length, std::min((group_id() + 1) * length, count), 1, (count + length - 1) / length};
  }

  template <class T, class Op, class At> T fold(share mine, std::size_t holders, Op& op, At at) const {
    detail::maybe<T> sum;
    if (mine.first < mine.end) sum.set(at(mine.first));
    for (std::size_t i = mine.first + mine.step; i < mine.end; i += mine.step) sum.set(op(sum.value, at(i)));
    return detail::fold_items(sum, static_cast<unsigned>(holders), op);
  }

  void meet() const {
    detail::meet(*state_, {static_cast<std::uint32_t>(group_id()), static_cast<std::uint32_t>(group_count())});
  }

  /// A `sync()` after which only the first `kept` groups are in the grid. Returns false in the others, which must end.
  bool shrink(std::uint32_t kept) {
    const bool stays = group_id() < kept;
    barrier();
    if (local_id() == 0) {
      if (stays)
        meet();
      else
        detail::depart(*state_);
    }
    barrier();
    set_group_count(kept);
    return stays;
  }

  detail::grid_state* state_;
  detail::grid_slot* slots_;
  detail::grid_group_state* shared_;
  std::uint32_t* round_; ///< The item's own count of votes and reductions, which copies of a grid share.
};

template <class Body>
std::size_t detail::launch_persistent(queue& q, const options& settings, Body& body, bool count_only) {
  const persistent_shape shape = shape_for_persistent(q, settings);
  const cleared_memory memory = allocate_zeros(access::state(q), 1, sizeof(grid_state), alignof(grid_state));
  const grid_state_place<Body> state(memory);
  const scratch<grid_slot> slots(q, 2 * shape.groups);
  launch<launch_kind::persistent>(q, extent(shape.groups), settings,
                                  [&body, state, slots = slots.span(), patience = shape.patience, count_only] {
                                    grid_group_state* shared = group_array<grid_group_state>();
                                    if (ferry_device_local_id(0) == 0)
                                      *shared = {discover(*state.get(), ferry_device_group_count(0), patience), 0, 0};
                                    ferry_device_barrier();
                                    if (shared->self.groups == 0 || count_only) return;
                                    std::uint32_t round = 0;
                                    grid self(state.get(), slots.data(), shared, &round);
                                    body(self);
                                  });
  return count_only ? read_back(q, &state.get()->groups) : 0;
}

/// Runs `body` in every item of as many groups as can run at once, which the launch finds out as it starts.
template <class Body> void persistent(queue& q, const options& settings, Body&& body) {
  detail::launch_persistent(q, settings, body, false);
}
template <class Body> void persistent(queue& q, Body&& body) { ferry::persistent(q, options{}, body); }
template <class Body> void persistent(const options& settings, Body&& body) {
  ferry::persistent(default_queue(), settings, body);
}
template <class Body> void persistent(Body&& body) { ferry::persistent(default_queue(), options{}, body); }

/// How many groups `persistent` would find for `body` now. Launches the same kernel, but does not run the body.
template <class Body> std::size_t occupancy(queue& q, const options& settings, Body&& body) {
  return detail::launch_persistent(q, settings, body, true);
}
template <class Body> std::size_t occupancy(queue& q, Body&& body) { return ferry::occupancy(q, options{}, body); }
template <class Body> std::size_t occupancy(const options& settings, Body&& body) {
  return ferry::occupancy(default_queue(), settings, body);
}
template <class Body> std::size_t occupancy(Body&& body) { return ferry::occupancy(default_queue(), options{}, body); }

} // namespace ferry
