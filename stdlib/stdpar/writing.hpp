// The algorithms of <algorithm> and <memory> that work on each element alone. Each takes a queue in place of the
// policy.
#pragma once

#include <ferry/stdlib/stdpar/elements.hpp>

namespace ferry::detail::standard {

template <class It, class F> void for_each(queue& q, It first, It last, F f) {
  const auto all = standard::elements<F>(first, last);
  for_indices(q, all.size(), [all, &f](std::size_t i) { static_cast<void>(f(*at(all, i))); });
}

template <class In, class Out, class F> Out transform(queue& q, In first, In last, Out out, F f) {
  const auto from = standard::elements<F>(first, last);
  const auto to = standard::elements(out, from.size());
  for_indices(q, from.size(), [from, to, &f](std::size_t i) { *at(to, i) = f(*at(from, i)); });
  return standard::after(out, from.size());
}

template <class A, class B, class Out, class F> Out transform(queue& q, A a, A a_last, B b, Out out, F f) {
  const auto left = standard::elements<F>(a, a_last);
  const auto right = standard::elements<F>(b, left.size());
  const auto to = standard::elements(out, left.size());
  for_indices(q, left.size(), [left, right, to, &f](std::size_t i) { *at(to, i) = f(*at(left, i), *at(right, i)); });
  return standard::after(out, left.size());
}

template <class In, class Out> Out copy(queue& q, In first, In last, Out out) {
  const auto from = standard::elements(first, last);
  assign_all(q, from, standard::elements(out, from.size()));
  return standard::after(out, from.size());
}

template <class In, class Out> Out move(queue& q, In first, In last, Out out) {
  const auto from = standard::elements(first, last);
  const auto to = standard::elements(out, from.size());
  for_indices(q, from.size(), [from, to](std::size_t i) { *at(to, i) = std::ranges::iter_move(at(from, i)); });
  return standard::after(out, from.size());
}

template <class A, class B> B swap_ranges(queue& q, A a, A a_last, B b) {
  const auto left = standard::elements(a, a_last);
  const auto right = standard::elements(b, left.size());
  for_indices(q, left.size(), [left, right](std::size_t i) { std::iter_swap(at(left, i), at(right, i)); });
  return standard::after(b, left.size());
}

template <class It, class T> void fill(queue& q, It first, It last, const T& value) {
  const auto all = standard::elements(first, last);
  for_indices(q, all.size(), [all, own = kept<T>{value}](std::size_t i) { *at(all, i) = own.value; });
}

template <class It, class Make> void generate(queue& q, It first, It last, Make make) {
  const auto all = standard::elements(first, last);
  for_indices(q, all.size(), [all, &make](std::size_t i) { *at(all, i) = make(); });
}

template <class It, class Test, class T> void replace_if(queue& q, It first, It last, Test test, const T& value) {
  const auto all = standard::elements<Test>(first, last);
  for_indices(q, all.size(), [all, &test, own = kept<T>{value}](std::size_t i) {
    if (test(*at(all, i))) *at(all, i) = own.value;
  });
}
template <class It, class T> void replace(queue& q, It first, It last, const T& old_value, const T& value) {
  standard::replace_if(q, first, last, is_equal_to<T>{{old_value}}, value);
}

template <class In, class Out, class Test, class T>
Out replace_copy_if(queue& q, In first, In last, Out out, Test test, const T& value) {
  const auto from = standard::elements<Test>(first, last);
  const auto to = standard::elements(out, from.size());
  for_indices(q, from.size(), [from, to, &test, own = kept<T>{value}](std::size_t i) {
    if (test(*at(from, i)))
      *at(to, i) = own.value;
    else
      *at(to, i) = *at(from, i);
  });
  return standard::after(out, from.size());
}
template <class In, class Out, class T>
Out replace_copy(queue& q, In first, In last, Out out, const T& old_value, const T& value) {
  return standard::replace_copy_if(q, first, last, out, is_equal_to<T>{{old_value}}, value);
}

template <class It> void reverse(queue& q, It first, It last) {
  const auto all = standard::elements(first, last);
  for_indices(q, all.size() / 2, [all](std::size_t i) { std::iter_swap(at(all, i), at(all, all.size() - 1 - i)); });
}

template <class In, class Out> Out reverse_copy(queue& q, In first, In last, Out out) {
  const auto from = standard::elements(first, last);
  const auto to = standard::elements(out, from.size());
  for_indices(q, from.size(), [from, to](std::size_t i) { *at(to, i) = *at(from, from.size() - 1 - i); });
  return standard::after(out, from.size());
}

/// For each place after a rotation, the index of its element before.
struct rotation {
  std::size_t size, middle;
  std::size_t operator()(std::size_t i) const { return i < size - middle ? i + middle : i - (size - middle); }
};

template <class In, class Out> Out rotate_copy(queue& q, In first, In middle, In last, Out out) {
  const auto from = standard::elements(first, last);
  const auto to = standard::elements(out, from.size());
  const rotation source{from.size(), standard::count_between(first, middle)};
  for_indices(q, from.size(), [from, to, source](std::size_t i) { *at(to, i) = *at(from, source(i)); });
  return standard::after(out, from.size());
}

/// Calls `make` with the address and the index of each element that is to be.
template <class It, class Make> It construct_each(queue& q, It first, std::size_t count, const Make& make) {
  const auto all = standard::storage(first, count);
  for_indices(q, count, [all, make](std::size_t i) {
    make(const_cast<void*>(static_cast<const volatile void*>(std::addressof(*at(all, i)))), i);
  });
  return standard::after(first, count);
}

template <class In, class Out> Out uninitialized_copy(queue& q, In first, In last, Out out) {
  const auto from = standard::elements(first, last);
  return standard::construct_each(
      q, out, from.size(), [from](void* place, std::size_t i) { ::new (place) std::iter_value_t<Out>(*at(from, i)); });
}

template <class In, class Out> Out uninitialized_move(queue& q, In first, In last, Out out) {
  const auto from = standard::elements(first, last);
  return standard::construct_each(q, out, from.size(), [from](void* place, std::size_t i) {
    ::new (place) std::iter_value_t<Out>(std::ranges::iter_move(at(from, i)));
  });
}

template <class It, class T> void uninitialized_fill(queue& q, It first, It last, const T& value) {
  standard::construct_each(
      q, first, standard::count_between(first, last),
      [own = kept<T>{value}](void* place, std::size_t) { ::new (place) std::iter_value_t<It>(own.value); });
}

template <class It> void uninitialized_default_construct(queue& q, It first, It last) {
  using T = std::iter_value_t<It>;
  if constexpr (!std::is_trivially_default_constructible_v<T>)
    standard::construct_each(q, first, standard::count_between(first, last),
                             [](void* place, std::size_t) { ::new (place) T; });
}

template <class It> void uninitialized_value_construct(queue& q, It first, It last) {
  standard::construct_each(q, first, standard::count_between(first, last),
                           [](void* place, std::size_t) { ::new (place) std::iter_value_t<It>(); });
}

template <class It> void destroy(queue& q, It first, It last) {
  if constexpr (!std::is_trivially_destructible_v<std::iter_value_t<It>>)
    standard::for_each(q, first, last, [](auto& element) { std::destroy_at(std::addressof(element)); });
}

// The same for a count of elements, which is positive.

template <class It, class Size> It end_of(It first, Size count) {
  return standard::after(first, counted::elements(first, count));
}

template <class It, class Size, class F> It for_each_n(queue& q, It first, Size count, F f) {
  standard::for_each(q, first, standard::end_of(first, count), f);
  return standard::end_of(first, count);
}
template <class In, class Size, class Out> Out copy_n(queue& q, In first, Size count, Out out) {
  return standard::copy(q, first, standard::end_of(first, count), out);
}
template <class It, class Size, class T> It fill_n(queue& q, It first, Size count, const T& value) {
  standard::fill(q, first, standard::end_of(first, count), value);
  return standard::end_of(first, count);
}
template <class It, class Size, class Make> It generate_n(queue& q, It first, Size count, Make make) {
  standard::generate(q, first, standard::end_of(first, count), make);
  return standard::end_of(first, count);
}
template <class In, class Size, class Out> Out uninitialized_copy_n(queue& q, In first, Size count, Out out) {
  return standard::uninitialized_copy(q, first, standard::end_of(first, count), out);
}
template <class In, class Size, class Out>
std::pair<In, Out> uninitialized_move_n(queue& q, In first, Size count, Out out) {
  return {standard::end_of(first, count), standard::uninitialized_move(q, first, standard::end_of(first, count), out)};
}
template <class It, class Size, class T> It uninitialized_fill_n(queue& q, It first, Size count, const T& value) {
  standard::uninitialized_fill(q, first, standard::end_of(first, count), value);
  return standard::end_of(first, count);
}
template <class It, class Size> It uninitialized_default_construct_n(queue& q, It first, Size count) {
  standard::uninitialized_default_construct(q, first, standard::end_of(first, count));
  return standard::end_of(first, count);
}
template <class It, class Size> It uninitialized_value_construct_n(queue& q, It first, Size count) {
  standard::uninitialized_value_construct(q, first, standard::end_of(first, count));
  return standard::end_of(first, count);
}
template <class It, class Size> It destroy_n(queue& q, It first, Size count) {
  standard::destroy(q, first, standard::end_of(first, count));
  return standard::end_of(first, count);
}

} // namespace ferry::detail::standard
