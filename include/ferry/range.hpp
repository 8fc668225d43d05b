#pragma once

#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>

namespace ferry {

namespace detail {
/// One of Eigen's types that own their elements.
template <class R>
concept dense_matrix =
    std::is_same_v<R, typename R::PlainObject> && requires(R& matrix) { matrix.data() + matrix.size(); };
} // namespace detail

/// Tells Ferry where a container's elements are. Every contiguous sized range works as it is, and so do Eigen's
/// matrices and arrays. For another type, specialise this with the same two functions.
template <class R> struct range_traits {
  static auto* data(R& range)
    requires std::ranges::contiguous_range<R> && std::ranges::sized_range<R>
  {
    return std::ranges::data(range);
  }
  static auto* data(R& matrix)
    requires(detail::dense_matrix<R> && !std::ranges::contiguous_range<R>)
  {
    return matrix.data();
  }
  static std::size_t size(R& range) { return static_cast<std::size_t>(std::ranges::size(range)); }
};

/// A type that `range_traits` knows.
template <class R>
concept range = requires(std::remove_cvref_t<R>& r) { range_traits<std::remove_cvref_t<R>>::data(r); };

namespace detail {

/// A range's elements, constant if the range only gives them so.
template <range R> auto elements(R& r) {
  if constexpr (std::ranges::contiguous_range<R> && std::ranges::sized_range<R>) {
    return std::span(std::ranges::data(r), std::ranges::size(r));
  } else {
    using plain = std::remove_const_t<R>;
    auto* data = range_traits<plain>::data(const_cast<plain&>(r));
    using element = std::remove_pointer_t<decltype(data)>;
    return std::span<std::conditional_t<std::is_const_v<R>, const element, element>>(
        data, range_traits<plain>::size(const_cast<plain&>(r)));
  }
}

template <range R> using element_of = typename decltype(elements(std::declval<R&>()))::value_type;

struct byte_range {
  const void* data;
  std::size_t size;
};

} // namespace detail
} // namespace ferry
