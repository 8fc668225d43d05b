// The device primitives: the only operations that a kernel cannot express in plain C++. The compiler knows them by
// name. Their bodies describe one item in one group, so that the host's copy of a kernel links.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ferry::detail {

enum class launch_kind : std::uint8_t { flat, groups, items, persistent };

/// Indices for `launch_value`. The first two take an axis: add 0 for x, 1 for y and 2 for z.
enum launch_slot : std::uint8_t {
  launch_origin = 0,   ///< Where this piece of the launch starts: in items for a flat launch, otherwise in groups.
  launch_total = 3,    ///< The size of the whole launch, in the same unit.
  launch_untested = 6, ///< A flat launch's groups that end here or before, along x, need not test their indices.
};

/// Four floats for each item make a triad a tenth faster on an H100; see docs/performance.md.
inline constexpr unsigned most_turns = 4;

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
  X(turns, Pure, unsigned, (), 1)                              /* See `form::turns`. */                                \
  X(flat_index, Pure, std::size_t, (std::size_t index), index) /* Lets a variant know that it is small. */             \
  /* The place of an item in this piece of the launch, by axis. */                                                     \
  X(launch_value, Pure, std::size_t, (unsigned), 0)                                                                    \
  X(global_id, Pure, std::size_t, (unsigned), 0)                                                                       \
  X(local_id, Pure, unsigned, (unsigned), 0)                                                                           \
  X(local_size, Pure, unsigned, (unsigned), 1)                                                                         \
  X(group_id, Pure, unsigned, (unsigned), 0)                                                                           \
  X(group_count, Pure, unsigned, (unsigned), 1)                                                                        \
  /* Work-groups. */                                                                                                   \
  X(barrier, Collective, void, (), void())                                                                             \
  X(local_memory, Opaque, void*, (std::size_t, std::size_t), nullptr) /* Size and alignment; one for each call. */     \
  X(group_scope, Opaque, void*, (void* address), address) /* Atomics on the result need only reach the group. */       \
  X(group_fence, Opaque, void, (), void())                                                                             \
  /* Group scope: an inner loop of so many turns lies between these two. */                                            \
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
  X(sub_group_id, Pure, unsigned, (bool), 0)                                                                           \
  X(lane_id, Pure, unsigned, (bool), 0)                                                                                \
  X(shuffle, Collective, std::uint32_t, (bool, std::uint32_t value, unsigned), value)                                  \
  X(ballot, Collective, std::uint64_t, (bool, bool vote), vote)                                                        \
  /* Failures. */                                                                                                      \
  X(fail, Opaque, void, (const char*), __builtin_trap()) /* Does not return. The message is a literal. */              \
  X(leave_if_failed, Opaque, void, (), void())           /* For spin loops: leaves if any item has failed. */

#define FERRY_DEFINE_PRIMITIVE(name, effect, result, parameters, value)                                                \
  inline result ferry_device_##name parameters noexcept { return value; }
namespace ferry::detail {
extern "C" {
FERRY_PRIMITIVES(FERRY_DEFINE_PRIMITIVE)

/// The compiler replaces each call by the address of the kernel's image.
[[gnu::error("Ferry's compiler plugin did not run. Compile with Clang and -fplugin=PREFIX/lib/libferry-plugin.so, "
             "and without -save-temps")]]
const kernel_image* ferry_describe_kernel(void (*entry)(void*), unsigned kind, unsigned dimensions) noexcept;
}
} // namespace ferry::detail
#undef FERRY_DEFINE_PRIMITIVE
