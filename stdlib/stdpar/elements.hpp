// Turns the iterators of a standard call into sequences.
#pragma once

#include <ferry/stdlib/stdpar/call.hpp>

#include <functional>
#include <memory>

namespace ferry::detail::standard {

/// Holds a value that a call is given. A plain one is copied, since it may be an element that the call changes.
template <class T> struct kept {
  std::conditional_t<plain<T>, const T, const T&> value;
};

template <class T> struct is_equal_to {
  kept<T> wanted;
  bool operator()(auto&& element) const { return static_cast<bool>(element == wanted.value); }
};

/// Whether a function is known to use only the elements that it is given. The user's may use their neighbours too.
template <class F> inline constexpr bool keeps_to_elements = false;
template <> inline constexpr bool keeps_to_elements<std::identity> = true;
template <class T> inline constexpr bool keeps_to_elements<is_equal_to<T>> = true;
template <class T> inline constexpr bool keeps_to_elements<std::equal_to<T>> = true;
template <class T> inline constexpr bool keeps_to_elements<std::less<T>> = true;
template <class T> inline constexpr bool keeps_to_elements<std::greater<T>> = true;
template <class T> inline constexpr bool keeps_to_elements<std::plus<T>> = true;
template <class T> inline constexpr bool keeps_to_elements<std::minus<T>> = true;
template <class T> inline constexpr bool keeps_to_elements<std::multiplies<T>> = true;

/// The elements that a function of type `F` is given. A span needs only its own bytes, and may lie anywhere.
template <class F = std::identity, class It> auto elements(It first, std::size_t count) {
  if constexpr (!std::contiguous_iterator<It>)
    return iterated<It>{first, count};
  else if constexpr (keeps_to_elements<F>)
    return std::span(std::to_address(first), count);
  else
    return iterated<decltype(std::to_address(first))>{std::to_address(first), count};
}

template <class F = std::identity, class It> auto elements(It first, It last) {
  return standard::elements<F>(first, standard::count_between(first, last));
}

/// An output whose length shows only afterwards, and is at most `most`. A pointer reaches no further than its block.
template <class It> auto open_output(It first, std::size_t most) { return standard::elements<void>(first, most); }

/// Memory that may hold no objects, so a launch must not look at them.
template <class It> auto storage(It first, std::size_t count) { return standard::elements<void>(first, count); }

/// Whether `test` holds for the element at an index.
template <class Sequence, class Test> auto holds_at(Sequence all, Test& test) {
  return [all, &test](std::size_t i) { return static_cast<bool>(test(*at(all, i))); };
}
template <class Sequence, class Test> auto fails_at(Sequence all, Test& test) {
  return [all, &test](std::size_t i) { return !test(*at(all, i)); };
}

} // namespace ferry::detail::standard
