// The algorithms of <algorithm> that change no element. Each takes a queue in place of the policy.
#pragma once

#include <ferry/stdlib/algorithm/search.hpp>
#include <ferry/stdlib/stdpar/elements.hpp>

namespace ferry::detail::standard {

template <class It, class Test> It find_if(queue& q, It first, It last, Test test) {
  const auto all = standard::elements<Test>(first, last);
  return standard::after(first, first_index(q, all.size(), standard::holds_at(all, test)));
}

template <class It, class Test> It find_if_not(queue& q, It first, It last, Test test) {
  const auto all = standard::elements<Test>(first, last);
  return standard::after(first, first_index(q, all.size(), standard::fails_at(all, test)));
}

template <class It, class T> It find(queue& q, It first, It last, const T& value) {
  return standard::find_if(q, first, last, is_equal_to<T>{{value}});
}

template <class It, class Test> bool all_of(queue& q, It first, It last, Test test) {
  return standard::find_if_not(q, first, last, test) == last;
}
template <class It, class Test> bool none_of(queue& q, It first, It last, Test test) {
  return standard::find_if(q, first, last, test) == last;
}
template <class It, class Test> bool any_of(queue& q, It first, It last, Test test) {
  return !standard::none_of(q, first, last, test);
}

template <class It, class Test> std::iter_difference_t<It> count_if(queue& q, It first, It last, Test test) {
  const auto all = standard::elements<Test>(first, last);
  return static_cast<std::iter_difference_t<It>>(count_indices(q, all.size(), standard::holds_at(all, test)));
}
template <class It, class T> std::iter_difference_t<It> count(queue& q, It first, It last, const T& value) {
  return standard::count_if(q, first, last, is_equal_to<T>{{value}});
}

template <class It, class Same = std::equal_to<>> It adjacent_find(queue& q, It first, It last, Same same = {}) {
  const auto all = standard::elements<Same>(first, last);
  const std::size_t pairs = all.size() - 1;
  const std::size_t found = first_index(
      q, pairs, [all, &same](std::size_t i) { return static_cast<bool>(same(*at(all, i), *at(all, i + 1))); });
  return found == pairs ? last : standard::after(first, found);
}

/// The first index below `count` at which the two differ; otherwise `count`.
template <class A, class B, class Same> std::size_t common_length(queue& q, A a, B b, std::size_t count, Same& same) {
  const auto left = standard::elements<Same>(a, count);
  const auto right = standard::elements<Same>(b, count);
  return first_index(q, count, [left, right, &same](std::size_t i) { return !same(*at(left, i), *at(right, i)); });
}

template <class A, class B, class Same = std::equal_to<>>
std::pair<A, B> mismatch(queue& q, A a, A a_last, B b, B b_last, Same same = {}) {
  const std::size_t count = std::min(standard::count_between(a, a_last), standard::count_between(b, b_last));
  const std::size_t length = standard::common_length(q, a, b, count, same);
  return {standard::after(a, length), standard::after(b, length)};
}
template <class A, class B, class Same = std::equal_to<>>
  requires(!std::is_same_v<B, Same>)
std::pair<A, B> mismatch(queue& q, A a, A a_last, B b, Same same = {}) {
  return standard::mismatch(q, a, a_last, b, standard::after(b, standard::count_between(a, a_last)), same);
}

template <class A, class B, class Same = std::equal_to<>>
bool equal(queue& q, A a, A a_last, B b, B b_last, Same same = {}) {
  const std::size_t count = standard::count_between(a, a_last);
  return count == standard::count_between(b, b_last) && standard::common_length(q, a, b, count, same) == count;
}
template <class A, class B, class Same = std::equal_to<>>
  requires(!std::is_same_v<B, Same>)
bool equal(queue& q, A a, A a_last, B b, Same same = {}) {
  const std::size_t count = standard::count_between(a, a_last);
  return standard::common_length(q, a, b, count, same) == count;
}

template <class A, class B, class Less = std::less<>>
bool lexicographical_compare(queue& q, A a, A a_last, B b, B b_last, Less less = {}) {
  const std::size_t a_size = standard::count_between(a, a_last), b_size = standard::count_between(b, b_last);
  const std::size_t count = std::min(a_size, b_size);
  const auto left = standard::elements<Less>(a, count);
  const auto right = standard::elements<Less>(b, count);
  // Each pair is asked twice, first whether the left is less. So the first answer also tells which way they differ.
  const std::size_t found = first_index(q, 2 * count, [left, right, &less](std::size_t question) -> bool {
    const std::size_t i = question / 2;
    return question % 2 == 0 ? less(*at(left, i), *at(right, i)) : less(*at(right, i), *at(left, i));
  });
  return found == 2 * count ? a_size < b_size : found % 2 == 0;
}

/// The first place at which `wanted` lies in `all`, or with `Backwards` the last; otherwise the size of `all`.
template <bool Backwards, class All, class Wanted, class Same>
std::size_t place_of_run(queue& q, All all, Wanted wanted, Same& same) {
  if (wanted.size() > all.size()) return all.size();
  const std::size_t places = all.size() - wanted.size() + 1;
  const std::size_t found = first_index(q, places, [all, wanted, places, &same](std::size_t i) {
    const std::size_t place = Backwards ? places - 1 - i : i;
    for (std::size_t k = 0; k < wanted.size(); ++k)
      if (!same(*at(all, place + k), *at(wanted, k))) return false;
    return true;
  });
  return found == places ? all.size() : Backwards ? places - 1 - found : found;
}

template <class It, class Wanted, class Same = std::equal_to<>>
It search(queue& q, It first, It last, Wanted wanted, Wanted wanted_last, Same same = {}) {
  if (wanted == wanted_last) return first;
  return standard::after(first, standard::place_of_run<false>(q, standard::elements<Same>(first, last),
                                                              standard::elements<Same>(wanted, wanted_last), same));
}

template <class It, class Wanted, class Same = std::equal_to<>>
It find_end(queue& q, It first, It last, Wanted wanted, Wanted wanted_last, Same same = {}) {
  if (wanted == wanted_last) return last;
  return standard::after(first, standard::place_of_run<true>(q, standard::elements<Same>(first, last),
                                                             standard::elements<Same>(wanted, wanted_last), same));
}

template <class It, class Size, class T, class Same = std::equal_to<>>
It search_n(queue& q, It first, It last, Size count, const T& value, Same same = {}) {
  const auto all = standard::elements<Same>(first, last);
  const std::size_t length = counted::elements(first, count);
  if (length == 0) return first;
  if (length > all.size()) return last;
  const std::size_t places = all.size() - length + 1;
  const std::size_t found = first_index(q, places, [all, length, &value, &same](std::size_t i) {
    // Only the first of a run walks along it.
    if (i != 0 && same(*at(all, i - 1), value)) return false;
    for (std::size_t k = 0; k < length; ++k)
      if (!same(*at(all, i + k), value)) return false;
    return true;
  });
  return found == places ? last : standard::after(first, found);
}

template <class It, class Wanted, class Same = std::equal_to<>>
It find_first_of(queue& q, It first, It last, Wanted wanted, Wanted wanted_last, Same same = {}) {
  const auto all = standard::elements<Same>(first, last);
  const auto choices = standard::elements<Same>(wanted, wanted_last);
  return standard::after(first, first_index(q, all.size(), [all, choices, &same](std::size_t i) {
                           for (std::size_t k = 0; k < choices.size(); ++k)
                             if (same(*at(all, i), *at(choices, k))) return true;
                           return false;
                         }));
}

template <class It, class Test> bool is_partitioned(queue& q, It first, It last, Test test) {
  const auto all = standard::elements<Test>(first, last);
  const std::size_t pairs = all.size() - 1;
  return first_index(q, pairs, [all, &test](std::size_t i) { return !test(*at(all, i)) && test(*at(all, i + 1)); }) ==
         pairs;
}

template <class It, class Less = std::less<>> It is_sorted_until(queue& q, It first, It last, Less less = {}) {
  const auto all = standard::elements<Less>(first, last);
  const auto next_is_less = [all, &less](std::size_t i) {
    return static_cast<bool>(less(*at(all, i + 1), *at(all, i)));
  };
  return standard::after(first, first_index(q, all.size() - 1, next_is_less) + 1);
}
template <class It, class Less = std::less<>> bool is_sorted(queue& q, It first, It last, Less less = {}) {
  return standard::is_sorted_until(q, first, last, less) == last;
}

template <class It, class Less = std::less<>> It is_heap_until(queue& q, It first, It last, Less less = {}) {
  const auto all = standard::elements<Less>(first, last);
  const auto next_exceeds_parent = [all, &less](std::size_t i) {
    return static_cast<bool>(less(*at(all, i / 2), *at(all, i + 1)));
  };
  return standard::after(first, first_index(q, all.size() - 1, next_exceeds_parent) + 1);
}
template <class It, class Less = std::less<>> bool is_heap(queue& q, It first, It last, Less less = {}) {
  return standard::is_heap_until(q, first, last, less) == last;
}

/// The user's comparison is given the elements themselves, and the library's gets copies, which is faster.
template <among_equals Which, bool Greatest, class It, class Less> It extreme(queue& q, It first, It last, Less& less) {
  const auto all = standard::elements<Less>(first, last);
  const auto before = [&less](auto&& a, auto&& b) -> bool { return Greatest ? !!less(b, a) : !!less(a, b); };
  if constexpr (keeps_to_elements<Less>)
    return standard::after(first, extreme_index<Which>(q, all, before));
  else
    return standard::after(first, extreme_index_in_place<Which>(q, all, before));
}

template <class It, class Less = std::less<>> It min_element(queue& q, It first, It last, Less less = {}) {
  return standard::extreme<among_equals::first, false>(q, first, last, less);
}
template <class It, class Less = std::less<>> It max_element(queue& q, It first, It last, Less less = {}) {
  return standard::extreme<among_equals::first, true>(q, first, last, less);
}
template <class It, class Less = std::less<>>
std::pair<It, It> minmax_element(queue& q, It first, It last, Less less = {}) {
  return {standard::min_element(q, first, last, less),
          standard::extreme<among_equals::last, true>(q, first, last, less)};
}

} // namespace ferry::detail::standard
