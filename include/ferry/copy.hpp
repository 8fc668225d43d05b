#pragma once

#include <ferry/detail/memory.hpp>
#include <ferry/range.hpp>

#include <new>

namespace ferry {

namespace detail {
template <range From, range To> void copy_range(queue* q, From& from, To& to, completion wait) {
  const auto source = elements(from);
  const auto target = elements(to);
  static_assert(!std::is_const_v<typename decltype(target)::element_type>, "the target of a copy must be writable");
  static_assert(std::is_same_v<element_of<From>, element_of<To>> || sizeof(element_of<From>) == 1 ||
                    sizeof(element_of<To>) == 1,
                "a copy moves bytes and converts nothing: the ranges need one element type, or one must be of bytes");
  static_assert(std::is_trivially_destructible_v<element_of<From>> && std::is_trivially_destructible_v<element_of<To>>,
                "a copy moves bytes, so elements with a destructor, such as strings, would be destroyed twice; use "
                "std::ranges::copy on the host");
  copy_bytes(q, {source.data(), source.size_bytes()}, {target.data(), target.size_bytes()}, wait);
}
} // namespace detail

/// Copies all of `from` to the start of `to`. Each may be on the host or on any device, and they may overlap.
/// Waits if one is on the host. Throws if `to` is shorter.
template <range From, range To> void copy(queue& q, From&& from, To&& to) {
  detail::copy_range(&q, from, to, detail::completion::if_host);
}
template <range From, range To> void copy(From&& from, To&& to) {
  detail::copy_range(nullptr, from, to, detail::completion::if_host);
}

/// As `copy`, but need not wait. The host must leave its range alone until the queue has been waited for.
template <range From, range To> void copy_async(queue& q, From&& from, To&& to) {
  detail::copy_range(&q, from, to, detail::completion::later);
}
template <range From, range To> void copy_async(From&& from, To&& to) {
  detail::copy_range(nullptr, from, to, detail::completion::later);
}

/// Host memory that the default device transfers at full speed.
template <class T> struct pinned_allocator {
  using value_type = T;

  pinned_allocator() = default;
  template <class Other> pinned_allocator(const pinned_allocator<Other>&) noexcept {}

  T* allocate(std::size_t n) {
    if (n > std::size_t(-1) / 2 / sizeof(T)) detail::throw_error("a pinned allocation is too large");
    return static_cast<T*>(detail::allocate_pinned(detail::access::state(default_queue()), n * sizeof(T), alignof(T)));
  }
  void deallocate(T* memory, std::size_t) noexcept { detail::free_pinned(memory); }

  friend bool operator==(pinned_allocator, pinned_allocator) = default;
};

} // namespace ferry
