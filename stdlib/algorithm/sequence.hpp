// A sequence is what an algorithm's kernels capture in place of a range. It has a `size()`, and its `data()` is a
// random-access iterator, of which kernels use only `+` and `*`. A `std::span` is one.
//
// An iterator may give a reference into itself, so dereference it in the expression that uses the element.
#pragma once

#include <ferry/parallel_for.hpp>

#include <iterator>

namespace ferry::detail {

template <class Sequence> inline constexpr bool is_span = false;
template <class T> inline constexpr bool is_span<std::span<T>> = true;

template <class Sequence> using iterator_of = decltype(std::declval<const Sequence&>().data());
template <class Sequence> using value_of = std::iter_value_t<iterator_of<Sequence>>;

/// The iterator to element `i`.
template <class Sequence> auto at(const Sequence& all, std::size_t i) { return all.data() + i; }

/// Such values can pass through registers and a device's own memory.
template <class T>
concept plain = std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

/// Algorithms move these elements themselves. For any others, they work on indices and move each element once.
template <class T>
concept portable = plain<T> && std::is_copy_assignable_v<T> && sizeof(T) <= 96;

/// Such elements share their words.
template <class Iterator>
concept has_bit_references = requires(Iterator it) {
  (*it).flip();
  requires !std::is_reference_v<decltype(*it)> && std::is_same_v<std::iter_value_t<Iterator>, bool>;
};

/// Kernels reach the elements as they would through the iterator itself. For a pointer, that is its whole block.
template <class Iterator> struct iterated {
  Iterator first;
  std::size_t count;

  Iterator data() const { return first; }
  std::size_t size() const { return count; }
};

/// Kernels reach the elements through the range, whose type says where they are.
template <class Range> struct viewed {
  Range& range;
  std::size_t count;

  auto data() const { return std::ranges::begin(range); }
  std::size_t size() const { return count; }
};

template <class Make> struct generated_iterator {
  using value_type = std::remove_cvref_t<std::invoke_result_t<const Make&, std::size_t>>;

  Make make;
  std::size_t index;

  generated_iterator operator+(std::size_t more) const { return {make, index + more}; }
  decltype(auto) operator*() const { return make(index); }
};

/// Element `i` is `make(i)`.
template <class Make> auto generated(std::size_t count, Make make) {
  return iterated<generated_iterator<Make>>{{make, 0}, count};
}

inline auto indices(std::size_t count) {
  return generated(count, [](std::size_t i) { return i; });
}

/// Runs `body` for each index, in no order.
template <class Body> void for_indices(queue& q, std::size_t count, const Body& body) {
  ferry::parallel_for(q, count, options{}, body);
}

template <class In, class Out> void assign_all(queue& q, const In& in, const Out& out) {
  detail::for_indices(q, in.size(), [in, out](std::size_t i) { *at(out, i) = *at(in, i); });
}

} // namespace ferry::detail
