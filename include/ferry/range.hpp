#pragma once

#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

namespace ferry {

template <class T> class buffer;

namespace detail {
/// One of Eigen's types that own their elements.
template <class R>
concept dense_matrix =
    std::is_same_v<R, typename R::PlainObject> && requires(R& matrix) { matrix.data() + matrix.size(); };

/// The standard's test of a range takes a fifth of a second for each type, so the usual ones skip it.
template <class R> inline constexpr bool is_usual_range = false;
template <class R> inline constexpr bool is_usual_range<const R> = is_usual_range<R>;
template <class T> inline constexpr bool is_usual_range<buffer<T>> = true;
template <class T, std::size_t N> inline constexpr bool is_usual_range<std::span<T, N>> = true;
template <class T, class A> inline constexpr bool is_usual_range<std::vector<T, A>> = !std::is_same_v<T, bool>;

/// Clang expands a concept's whole definition for each declaration that it constrains, but not a function's.
template <class R> constexpr bool is_standard_range() {
  if constexpr (is_usual_range<R>)
    return true;
  else if constexpr (std::ranges::range<R>)
    return std::ranges::contiguous_range<R> && std::ranges::sized_range<R>;
  else
    return false;
}

template <class R>
concept standard_range = is_standard_range<R>();

template <class R> auto* data_of(R& range) {
  if constexpr (is_usual_range<R> || dense_matrix<R>)
    return range.data();
  else
    return std::ranges::data(range);
}

template <class R> std::size_t size_of(R& range) {
  if constexpr (is_usual_range<R>)
    return range.size();
  else
    return static_cast<std::size_t>(std::ranges::size(range));
}
} // namespace detail

/// Tells Ferry where a container's elements are. Every contiguous sized range works as it is, and so do Eigen's
/// matrices and arrays. For another type, specialise this with the same two functions.
template <class R> struct range_traits {
  static auto* data(R& range)
    requires(detail::dense_matrix<R> || detail::standard_range<R>)
  {
    return detail::data_of(range);
  }
  static std::size_t size(R& range) { return detail::size_of(range); }
};

/// A type that `range_traits` knows.
template <class R>
concept range = requires(std::remove_cvref_t<R>& r) { range_traits<std::remove_cvref_t<R>>::data(r); };

namespace detail {

/// A range's elements, constant if the range only gives them so.
template <range R> auto elements(R& r) {
  if constexpr (standard_range<R>) {
    return std::span<std::remove_pointer_t<decltype(detail::data_of(r))>>(detail::data_of(r), detail::size_of(r));
  } else {
    using plain = std::remove_const_t<R>;
    auto* data = range_traits<plain>::data(const_cast<plain&>(r));
    using element = std::remove_pointer_t<decltype(data)>;
    return std::span<std::conditional_t<std::is_const_v<R>, const element, element>>(
        data, range_traits<plain>::size(const_cast<plain&>(r)));
  }
}

template <range R> using element_of = typename decltype(elements(std::declval<R&>()))::value_type;

} // namespace detail
} // namespace ferry
