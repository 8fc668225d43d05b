#pragma once

#include <ferry/copy.hpp>
#include <ferry/detail/launch.hpp>

#include <utility>
#include <vector>

namespace ferry {

/// An array that stays on one device. Kernels capture it by reference, or capture pointers and spans into it.
/// The host may do arithmetic on `data()`, but reads and writes only through `copy` and `to_vector`.
/// Destroying a buffer that pending work uses is safe.
template <class T> class buffer {
  static_assert(std::is_trivially_destructible_v<T> && !std::is_const_v<T>,
                "a buffer's elements are copied as bytes and never destroyed");

public:
  using value_type = T;

  buffer() = default;

  /// All bytes are zero.
  buffer(queue& q, detail::count auto size, detail::call_site made = {})
      : buffer(q, detail::to_size(size), made, uninitialised{}) {
    detail::zero_bytes(q, {data_, size_ * sizeof(T)});
  }
  explicit buffer(detail::count auto size, detail::call_site made = {}) : buffer(default_queue(), size, made) {}

  template <range R>
    requires std::is_same_v<detail::element_of<R>, T>
  buffer(queue& q, const R& values, detail::call_site made = {})
      : buffer(q, detail::elements(values).size(), made, uninitialised{}) {
    ferry::copy(q, values, *this);
  }
  template <range R>
    requires(std::is_same_v<detail::element_of<R>, T> && !std::is_same_v<R, buffer>)
  explicit buffer(const R& values, detail::call_site made = {}) : buffer(default_queue(), values, made) {}

  buffer(buffer&& other) noexcept
      : memory_(std::move(other.memory_)), data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)) {}
  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    std::swap(memory_, taken.memory_);
    std::swap(data_, taken.data_);
    std::swap(size_, taken.size_);
    return *this;
  }
  ~buffer() = default;

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  T* data() noexcept { return data_; }
  const T* data() const noexcept { return data_; }
  T* begin() noexcept { return data_; }
  const T* begin() const noexcept { return data_; }
  T* end() noexcept { return data_ + size_; }
  const T* end() const noexcept { return data_ + size_; }

  /// For kernels; throws on the host.
  T& operator[](std::size_t i) { return *element(i); }
  const T& operator[](std::size_t i) const { return *element(i); }

  std::span<T> subspan(std::size_t offset, std::size_t count = std::dynamic_extent) { return part(offset, count); }
  std::span<const T> subspan(std::size_t offset, std::size_t count = std::dynamic_extent) const {
    return part(offset, count);
  }

  /// Waits for the work that writes the buffer.
  std::vector<T> to_vector() const {
    if constexpr (std::is_same_v<T, bool>) {
      std::vector<std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>> bytes(size_);
      ferry::copy(*this, bytes);
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<T> values(size_);
      ferry::copy(*this, values);
      return values;
    }
  }

private:
  friend detail::access;
  explicit buffer(std::pair<std::shared_ptr<void>, std::size_t> adopted)
      : memory_(std::move(adopted.first)), data_(static_cast<T*>(memory_.get())), size_(adopted.second) {}

  struct uninitialised {};
  buffer(queue& q, std::size_t size, detail::call_site made, uninitialised)
      : memory_(detail::allocate_storage(detail::access::state(q), size, sizeof(T), alignof(T), &made)),
        data_(static_cast<T*>(memory_.get())), size_(size) {}

  T* element(std::size_t i) const {
    if (!on_device() && !detail::this_item.thread)
      detail::throw_error("a buffer's elements are on the device; read them with to_vector() or ferry::copy");
    return data_ + i;
  }

  std::span<T> part(std::size_t offset, std::size_t count) const {
    if (offset > size_ || (count != std::dynamic_extent && count > size_ - offset))
      FERRY_DETAIL_FAIL("subspan() reaches past the end of the buffer");
    return {data_ + offset, count == std::dynamic_extent ? size_ - offset : count};
  }

  std::shared_ptr<void> memory_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

template <range R> buffer(const R&) -> buffer<detail::element_of<R>>;
template <range R> buffer(queue&, const R&) -> buffer<detail::element_of<R>>;

} // namespace ferry
