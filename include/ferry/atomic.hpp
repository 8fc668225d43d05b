// What std::atomic and std::atomic_ref lack. Both work in kernels as they are, with device scope.
#pragma once

#include <ferry/detail/primitives.hpp>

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

template <bool Lowers, class T> T fetch_extreme(T* target, T value, std::memory_order order) {
#ifdef __clang__
  return Lowers ? __atomic_fetch_min(target, value, static_cast<int>(order))
                : __atomic_fetch_max(target, value, static_cast<int>(order));
#else
  const std::atomic_ref cell(*target);
  T old = cell.load(std::memory_order_relaxed);
  while (!cell.compare_exchange_weak(old, old != old || (Lowers ? value < old : old < value) ? value : old, order)) {
  }
  return old;
#endif
}
} // namespace detail

/// Atomically lowers `target` to `value`, and returns what it held. `target` is a std::atomic, a std::atomic_ref or
/// a plain number. A NaN counts as missing, as for std::fmin.
template <class Target>
auto fetch_min(Target&& target, detail::atomic_value<Target> value,
               std::memory_order order = std::memory_order_seq_cst) {
  return detail::fetch_extreme<true>(detail::atomic_target(target), value, order);
}

/// Atomically raises `target` to `value`, and returns what it held.
template <class Target>
auto fetch_max(Target&& target, detail::atomic_value<Target> value,
               std::memory_order order = std::memory_order_seq_cst) {
  return detail::fetch_extreme<false>(detail::atomic_target(target), value, order);
}

/// An atomic reference whose operations need only be atomic, and ordered, among the items of one group.
/// Atomics on local memory have that scope anyway.
template <class T> std::atomic_ref<T> group_atomic_ref(T& object) {
  return std::atomic_ref<T>(*static_cast<T*>(detail::ferry_device_group_scope(&object)));
}

/// A sequentially consistent fence among the items of one group.
inline void group_fence() { detail::ferry_device_group_fence(); }

} // namespace ferry
