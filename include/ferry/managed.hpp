// Host memory that stays on a device between launches, and comes home when the host touches it.
#pragma once

#include <ferry/queue.hpp>
#include <ferry/range.hpp>

#include <new>
#include <utility>
#include <vector>

namespace ferry {

/// Gives managed memory. A kernel may capture a raw pointer into it.
template <class T> struct managed_allocator {
  using value_type = T;

  managed_allocator() = default;
  template <class Other> managed_allocator(const managed_allocator<Other>&) noexcept {}

  T* allocate(std::size_t n) {
    if (on_device()) return std::allocator<T>().allocate(n);
    std::size_t size = 0;
    const bool is_too_large = __builtin_mul_overflow(n, sizeof(T), &size);
    void* const memory = is_too_large ? nullptr : detail::allocate_managed(size, alignof(T));
    if (!memory) detail::throw_bad_alloc();
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t n) noexcept {
    if (on_device())
      std::allocator<T>().deallocate(memory, n);
    else
      detail::free_managed(memory);
  }

  friend bool operator==(managed_allocator, managed_allocator) = default;
};

template <class T> using vector = std::vector<T, managed_allocator<T>>;

namespace detail {

template <range R> byte_range bytes_of_elements(R& range) {
  const auto all = elements(range);
  return {all.data(), all.size_bytes()};
}

/// Calls `End` with its bytes when it goes.
template <void (*End)(byte_range) noexcept> class [[nodiscard]] byte_guard {
public:
  byte_guard() = default;
  explicit byte_guard(byte_range bytes) : bytes_(bytes) {}
  byte_guard(byte_guard&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  byte_guard& operator=(byte_guard&& other) noexcept {
    byte_guard taken(std::move(other));
    std::swap(bytes_, taken.bytes_);
    return *this;
  }
  ~byte_guard() {
    if (bytes_.size != 0) End(bytes_);
  }

private:
  byte_range bytes_{};
};

} // namespace detail

using manage_guard = detail::byte_guard<detail::remove_foreign>;
using pin_guard = detail::byte_guard<detail::unpin_at_home>;

/// While the result lives, kernels may follow pointers into this memory, such as a mapped file or a caller's array. It
/// stays the host's: a GPU copies it at each launch that reaches it.
inline manage_guard manage(const void* start, std::size_t bytes) {
  detail::add_foreign({start, bytes});
  return manage_guard({start, bytes});
}
template <range R> manage_guard manage(R&& range) {
  const detail::byte_range bytes = detail::bytes_of_elements(range);
  return ferry::manage(bytes.data, bytes.size);
}

/// While the result lives, this memory is at home and never protected. For what Ferry cannot see, such as io_uring.
inline pin_guard pin(const void* start, std::size_t bytes) {
  detail::pin_at_home({start, bytes});
  return pin_guard({start, bytes});
}
template <range R> pin_guard pin(R&& range) {
  const detail::byte_range bytes = detail::bytes_of_elements(range);
  return ferry::pin(bytes.data, bytes.size);
}

/// Moves managed elements to the queue's device ahead of need, or brings them home for the host device. It changes no
/// result, and does nothing for other memory.
template <range R> void prefetch(R&& range, queue& q) {
  detail::prefetch_bytes(detail::access::state(q), detail::bytes_of_elements(range));
}
template <range R> void prefetch(R&& range, device to = default_device()) {
  ferry::prefetch(range, detail::default_queue_of(detail::access::state(to)));
}

} // namespace ferry
