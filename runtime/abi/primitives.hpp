// The device primitives: the only operations that a kernel cannot express in plain C++. The compiler knows them by
// name. <ferry/detail/primitives.hpp> gives them their bodies for the host device.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ferry::detail {

enum class launch_kind : std::uint8_t { flat, groups, items, persistent };

constexpr const char* name_of(launch_kind kind) {
  constexpr const char* names[] = {"parallel_for", "parallel_groups", "parallel_items", "persistent"};
  return kind <= launch_kind::persistent ? names[static_cast<std::size_t>(kind)] : "kernel";
}

/// Indices for `launch_value`. The first two take an axis: add 0 for x, 1 for y and 2 for z.
enum launch_slot : std::uint8_t {
  launch_origin = 0,   ///< Where this piece of the launch starts: in items for a flat launch, otherwise in groups.
  launch_total = 3,    ///< The size of the whole launch, in the same unit.
  launch_untested = 6, ///< A flat launch's groups that end here or before, along x, need not test their indices.
};

/// The indices for each item in a coarse form. Four floats for each item make a triad a tenth faster on an H100; see
/// docs/performance.md.
inline constexpr unsigned coarse_indices = 4;

/// What the compiler leaves at a launch site.
struct kernel_image {
  const char* descriptor;
  const void* const* symbols;
};

} // namespace ferry::detail

// X(name, effect, result, parameters, host result). `Pure` ones depend on nothing but their arguments and the item.
#define FERRY_PRIMITIVES(X)                                                                                            \
  /* Constant in each form of a kernel. */                                                                             \
  X(on_device, Pure, bool, (), false)                                                                                  \
  X(single_item, Pure, bool, (), true)                         /* The form is for groups of one item. */               \
  X(indices_per_item, Pure, unsigned, (), 1)                   /* See `form`. */                                       \
  X(flat_index, Pure, std::size_t, (std::size_t index), index) /* Lets a variant know that it is small. */             \
  X(only_item, Opaque, void, (), void())                       /* Promises that the launch has no other item. */       \
  /* The place of an item in this piece of the launch, by axis. */                                                     \
  X(launch_value, Pure, std::size_t, (unsigned slot), this_item.launch[slot])                                          \
  X(global_id, Pure, std::size_t, (unsigned), 0)                                                                       \
  X(local_id, Pure, unsigned, (unsigned axis), this_item.local_id[axis])                                               \
  X(local_size, Pure, unsigned, (unsigned axis), this_item.local_size[axis])                                           \
  X(group_id, Pure, unsigned, (unsigned), 0)                                                                           \
  X(group_count, Pure, unsigned, (unsigned axis), unsigned(this_item.launch[launch_total + axis]))                     \
  /* Work-groups. */                                                                                                   \
  X(barrier, Collective, void, (), host_barrier())                                                                     \
  X(counting_barrier, Collective, unsigned, (), 0) /* Gives how many arrived. Only the compiler calls it. */           \
  X(local_memory, Opaque, void*, (std::size_t, std::size_t), nullptr) /* Size and alignment; one for each call. */     \
  X(group_scope, Opaque, void*, (void* address), address) /* Atomics on the result need only reach the group. */       \
  X(group_fence, Opaque, void, (), void())                                                                             \
  /* Group scope: an inner loop of so many indices lies between these two. */                                          \
  X(inner_begin, Collective, void, (std::size_t), void())                                                              \
  X(inner_end, Collective, void, (), void())                                                                           \
  /* An inner loop's index, with its axis, its extent along that axis, and the item's turn. */                         \
  X(inner_index, Pure, std::size_t, (std::size_t index, unsigned, std::size_t, std::size_t), index)                    \
  /* The address of element (z, y, x) of a `per_item`, given its storage and the size of an element. */                \
  X(item_element, Pure, void*, (void* storage, void* element, std::size_t, std::size_t, std::size_t, std::size_t),     \
    (void(storage), element))                                                                                          \
  /* Sub-groups. With `false`, they are used only on drivers where they are faster than local memory. */               \
  X(sub_group_size, Pure, unsigned, (bool), 1)                                                                         \
  X(sub_group_items, Pure, unsigned, (bool), 1) /* Fewer than the size in a group's last sub-group. */                 \
  X(sub_group_id, Pure, unsigned, (bool), this_item.rank)                                                              \
  X(lane_id, Pure, unsigned, (bool), 0)                                                                                \
  X(shuffle, Collective, std::uint32_t, (bool, std::uint32_t value, unsigned), value)                                  \
  X(ballot, Collective, std::uint64_t, (bool, bool vote), vote)                                                        \
  /* An item holds a lock, or a place in its queue, between the first two, and yields whenever it must wait. */        \
  X(hold_begin, Opaque, void, (), void())                                                                              \
  X(hold_end, Opaque, void, (), void())                                                                                \
  X(yield, Opaque, void, (), void())                                                                                   \
  /* Failures. */                                                                                                      \
  X(fail, Opaque, void, (const char* message), throw_error(message)) /* Does not return. The message is a literal. */  \
  X(leave_if_failed, Opaque, void, (), host_poll()) /* For spin loops: leaves if any item has failed. */
