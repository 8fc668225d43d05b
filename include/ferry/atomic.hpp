// What std::atomic and std::atomic_ref lack. Both work in kernels as they are, with device scope.
#pragma once

#include <ferry/runtime/primitives.hpp>

#include <atomic>
#include <bit>
#include <type_traits>

namespace ferry {

namespace detail {
template <class T>
  requires std::is_arithmetic_v<T>
T* atomic_target(T& object) {
  return &object;
}
template <class T> T* atomic_target(std::atomic<T>& object) {
  static_assert(sizeof object == sizeof(T));
  return reinterpret_cast<T*>(&object);
}
template <class T> T* atomic_target(const std::atomic_ref<T>& reference) { return std::bit_cast<T*>(reference); }

template <class Target> using atomic_value = std::remove_pointer_t<decltype(atomic_target(std::declval<Target&>()))>;
} // namespace detail

/// Atomically lowers `target` to `value`, and returns what it held. `target` is a std::atomic, a std::atomic_ref or
/// a plain number. A NaN counts as missing, as for std::fmin.
template <class Target>
auto fetch_min(Target&& target, detail::atomic_value<Target> value,
               std::memory_order order = std::memory_order_seq_cst) {
  return __atomic_fetch_min(detail::atomic_target(target), value, static_cast<int>(order));
}

/// Atomically raises `target` to `value`, and returns what it held.
template <class Target>
auto fetch_max(Target&& target, detail::atomic_value<Target> value,
               std::memory_order order = std::memory_order_seq_cst) {
  return __atomic_fetch_max(detail::atomic_target(target), value, static_cast<int>(order));
}

/// An atomic reference whose operations need only be atomic, and ordered, among the items of one group.
/// Atomics on local memory have that scope anyway.
template <class T> std::atomic_ref<T> group_atomic_ref(T& object) {
  return std::atomic_ref<T>(*static_cast<T*>(detail::ferry_device_group_scope(&object)));
}

/// A sequentially consistent fence among the items of one group.
inline void group_fence() { detail::ferry_device_group_fence(); }

} // namespace ferry
