// What the four kinds of launch have in common, on the host and in the kernel.
#pragma once

#include <ferry/detail/extents.hpp>
#include <ferry/extent.hpp>
#include <ferry/queue.hpp>

namespace ferry::detail {

/// The plugin finds kernels as the instances of this template.
template <class Closure> void kernel_entry(void* closure) { (*static_cast<const Closure*>(closure))(); }

/// A group's axes that the launch lacks count towards its last one.
constexpr triple group_for(std::size_t dimensions, const group_shape& asked) {
  if (dimensions == 1) return {asked.x * asked.y * asked.z, 1, 1};
  if (dimensions == 2) return {asked.x, asked.y * asked.z, 1};
  return {asked.x, asked.y, asked.z};
}

template <launch_kind Kind, std::size_t D, class Closure>
void launch(queue& q, extent<D> size, const options& settings, const Closure& closure) {
#ifdef FERRY_HOST_ONLY
  const kernel_image* image = nullptr;
#else
  const kernel_image* image = ferry_describe_kernel(&kernel_entry<Closure>, static_cast<unsigned>(Kind), D);
#endif
  enqueue_kernel(access::state(q), {Kind,
                                    {size.x, size.y, size.z},
                                    group_for(D, settings.group_size),
                                    settings.time_slice,
                                    image,
                                    &kernel_entry<Closure>,
                                    &closure});
}

inline bool groups_can_wait(const queue& q) { return groups_can_wait(access::state(q)); }
inline persistent_shape shape_for_persistent(const queue& q, const options& settings) {
  return shape_for_persistent(access::state(q), group_for(1, settings.group_size)[0]);
}

template <unsigned Axis> std::size_t launch_origin_along() { return ferry_device_launch_value(launch_origin + Axis); }
template <unsigned Axis> std::size_t launch_size_along() { return ferry_device_launch_value(launch_total + Axis); }

/// Makes an id from `ask(axis)`, which is given the axis as a constant. Missing axes are `otherwise`.
template <std::size_t D, class Ask> id<D> id_from(Ask ask, std::size_t otherwise) {
  return make_id<D>(ask(std::integral_constant<unsigned, 0>{}),
                    D > 1 ? ask(std::integral_constant<unsigned, 1>{}) : otherwise,
                    D > 2 ? ask(std::integral_constant<unsigned, 2>{}) : otherwise);
}

/// Raises a `ferry::error`: at once on the host, and at the next wait on a device. The message must be a literal.
#define FERRY_DETAIL_FAIL(message)                                                                                     \
  (::ferry::on_device() ? ::ferry::detail::ferry_device_fail(message) : ::ferry::detail::throw_error(message))

} // namespace ferry::detail
