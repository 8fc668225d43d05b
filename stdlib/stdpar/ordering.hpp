// The algorithms of <algorithm> in which an element's place depends on the others. Each takes a queue in place of the
// policy.
#pragma once

#include <ferry/stdlib/algorithm/rearrange.hpp>
#include <ferry/stdlib/algorithm/sets.hpp>
#include <ferry/stdlib/stdpar/writing.hpp>

namespace ferry::detail::standard {

/// Copies the elements of `from` at whose index `holds`.
template <class From, class Out, class Holds> Out copy_where(queue& q, From from, Out out, const Holds& holds) {
  const auto to = standard::open_output(out, from.size());
  return standard::after(out, select_where(q, algorithm_plan::of(q), from, to, holds));
}

template <class In, class Out, class Test> Out copy_if(queue& q, In first, In last, Out out, Test test) {
  const auto from = standard::elements<Test>(first, last);
  return standard::copy_where(q, from, out, standard::holds_at(from, test));
}
template <class In, class Out, class Test> Out remove_copy_if(queue& q, In first, In last, Out out, Test test) {
  const auto from = standard::elements<Test>(first, last);
  return standard::copy_where(q, from, out, standard::fails_at(from, test));
}
template <class In, class Out, class T> Out remove_copy(queue& q, In first, In last, Out out, const T& value) {
  return standard::remove_copy_if(q, first, last, out, is_equal_to<T>{{value}});
}

template <class It, class Test> It remove_if(queue& q, It first, It last, Test test) {
  const auto all = standard::elements<Test>(first, last);
  return standard::after(first, keep_where(q, all, standard::fails_at(all, test)));
}
template <class It, class T> It remove(queue& q, It first, It last, const T& value) {
  return standard::remove_if(q, first, last, is_equal_to<T>{{value}});
}

template <class Sequence, class Same> auto starts_run_at(Sequence all, Same& same) {
  return [all, &same](std::size_t i) { return i == 0 || !same(*at(all, i - 1), *at(all, i)); };
}
template <class It, class Same = std::equal_to<>> It unique(queue& q, It first, It last, Same same = {}) {
  const auto all = standard::elements<Same>(first, last);
  return standard::after(first, keep_where(q, all, standard::starts_run_at(all, same)));
}
template <class In, class Out, class Same = std::equal_to<>>
Out unique_copy(queue& q, In first, In last, Out out, Same same = {}) {
  const auto from = standard::elements<Same>(first, last);
  return standard::copy_where(q, from, out, standard::starts_run_at(from, same));
}

template <class It, class Test> It stable_partition(queue& q, It first, It last, Test test) {
  const auto all = standard::elements<Test>(first, last);
  return standard::after(first, partition_where(q, all, standard::holds_at(all, test)));
}
template <class It, class Test> It partition(queue& q, It first, It last, Test test) {
  return standard::stable_partition(q, first, last, test);
}
template <class In, class Yes, class No, class Test>
std::pair<Yes, No> partition_copy(queue& q, In first, In last, Yes yes, No no, Test test) {
  const auto from = standard::elements<Test>(first, last);
  const std::size_t count = select_where(q, algorithm_plan::of(q), from, standard::open_output(yes, from.size()),
                                         standard::holds_at(from, test), standard::open_output(no, from.size()));
  return {standard::after(yes, count), standard::after(no, from.size() - count)};
}

template <class It> It rotate(queue& q, It first, It middle, It last) {
  const auto all = standard::elements(first, last);
  if (middle != first && middle != last)
    gather(q, all, 0, all.size(), rotation{all.size(), standard::count_between(first, middle)});
  return standard::after(first, standard::count_between(middle, last));
}

template <class It> It shift_left(queue& q, It first, It last, std::iter_difference_t<It> by) {
  const auto all = standard::elements(first, last);
  const std::size_t lost = std::min(counted::elements(first, by), all.size());
  if (lost != 0) gather(q, all, 0, all.size() - lost, rotation{all.size(), lost});
  return standard::after(first, all.size() - lost);
}

template <class It> It shift_right(queue& q, It first, It last, std::iter_difference_t<It> by) {
  const auto all = standard::elements(first, last);
  const std::size_t lost = std::min(counted::elements(first, by), all.size());
  if (lost != 0) gather(q, all, lost, all.size() - lost, rotation{all.size(), 0});
  return standard::after(first, lost);
}

template <class It, class Less = std::less<>> void stable_sort(queue& q, It first, It last, Less less = {}) {
  sort_sequence(q, standard::elements(first, last), less);
}
template <class It, class Less = std::less<>> void sort(queue& q, It first, It last, Less less = {}) {
  standard::stable_sort(q, first, last, less);
}
template <class It, class Less = std::less<>>
void partial_sort(queue& q, It first, It middle, It last, Less less = {}) {
  if (middle != first) standard::stable_sort(q, first, last, less);
}
template <class It, class Less = std::less<>> void nth_element(queue& q, It first, It nth, It last, Less less = {}) {
  if (nth != last) standard::stable_sort(q, first, last, less);
}

template <class Less, class It>
concept compares_own = std::is_invocable_v<Less&, std::iter_reference_t<It>, std::iter_reference_t<It>>;

/// The standard compares the output's elements, which need not be ordered as the input's are if their type differs.
template <class In, class Out, class Less = std::less<>>
Out partial_sort_copy(queue& q, In first, In last, Out out, Out out_last, Less less = {})
  requires compares_own<Less, In>
{
  const auto from = standard::elements(first, last);
  const auto to = standard::elements(out, std::min(from.size(), standard::count_between(out, out_last)));
  if (to.size() == 0) return out;
  const new_order order = sorted_order(q, from, less);
  const std::span items = order.items().first(to.size());
  if constexpr (order.has_copies)
    assign_all(q, items, to);
  else
    for_indices(q, to.size(), [from, to, items](std::size_t i) { *at(to, i) = *at(from, items[i]); });
  return standard::after(out, to.size());
}

template <class It, class Less = std::less<>>
void inplace_merge(queue& q, It first, It middle, It last, Less less = {}) {
  merge_in_place(q, standard::elements(first, last), standard::count_between(first, middle), less);
}

/// Merges two sequences.
template <class A, class B, class Out, class Less> Out merge_into(queue& q, A a, B b, Out out, Less& less) {
  detail::merge(q, algorithm_plan::of(q), a, b, standard::elements(out, a.size() + b.size()), less);
  return standard::after(out, a.size() + b.size());
}

template <class A, class B, class Out, class Less = std::less<>>
Out merge(queue& q, A a, A a_last, B b, B b_last, Out out, Less less = {}) {
  return standard::merge_into(q, standard::elements(a, a_last), standard::elements(b, b_last), out, less);
}

template <class A, class B, class Out, class Less>
Out copy_by_partner(queue& q, A a, A a_last, B b, B b_last, Out out, partner wanted, Less& less) {
  const auto from = standard::elements(a, a_last);
  return standard::after(out, select_by_partner(q, algorithm_plan::of(q), from, standard::elements(b, b_last),
                                                standard::open_output(out, from.size()), wanted, less));
}

template <class A, class B, class Out, class Less = std::less<>>
  requires compares_own<Less, A>
Out set_intersection(queue& q, A a, A a_last, B b, B b_last, Out out, Less less = {}) {
  return standard::copy_by_partner(q, a, a_last, b, b_last, out, partner::present, less);
}

template <class A, class B, class Out, class Less = std::less<>>
  requires compares_own<Less, A>
Out set_difference(queue& q, A a, A a_last, B b, B b_last, Out out, Less less = {}) {
  return standard::copy_by_partner(q, a, a_last, b, b_last, out, partner::absent, less);
}

template <class A, class B, class Out, class Less = std::less<>>
  requires compares_own<Less, B>
Out set_union(queue& q, A a, A a_last, B b, B b_last, Out out, Less less = {}) {
  const auto left = standard::elements(a, a_last);
  const unpartnered only_right(q, algorithm_plan::of(q), standard::elements(b, b_last), left, less);
  return standard::merge_into(q, left, only_right.elements(), out, less);
}

template <class A, class B, class Out, class Less = std::less<>>
  requires compares_own<Less, A> && compares_own<Less, B>
Out set_symmetric_difference(queue& q, A a, A a_last, B b, B b_last, Out out, Less less = {}) {
  const auto left = standard::elements(a, a_last);
  const auto right = standard::elements(b, b_last);
  const unpartnered only_left(q, algorithm_plan::of(q), left, right, less);
  const unpartnered only_right(q, algorithm_plan::of(q), right, left, less);
  return standard::merge_into(q, only_left.elements(), only_right.elements(), out, less);
}

template <class A, class B, class Less = std::less<>>
  requires compares_own<Less, B>
bool includes(queue& q, A a, A a_last, B b, B b_last, Less less = {}) {
  const scratch missing = flag_by_partner(q, algorithm_plan::of(q), standard::elements(b, b_last),
                                          standard::elements(a, a_last), partner::absent, less);
  const std::span flags = missing.span();
  return first_index(q, flags.size(), [flags](std::size_t i) { return flags.data()[i] != 0; }) == flags.size();
}

} // namespace ferry::detail::standard
