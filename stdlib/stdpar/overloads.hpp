// The overloads for `par` and `par_unseq`. Each has the parameters of the library's own, but names its policy's type,
// and so is the better match.
#pragma once

#include <ferry/stdlib/stdpar/numeric.hpp>
#include <ferry/stdlib/stdpar/ordering.hpp>
#include <ferry/stdlib/stdpar/searching.hpp>

#include <algorithm>
#include <execution>
#include <memory>
#include <numeric>

// By value, a policy of any constness matches as well as it does the library's parameter. libc++'s cannot be copied.
#ifdef _LIBCPP_VERSION
#define FERRY_POLICY(type) const execution::type&
#else
#define FERRY_POLICY(type) execution::type
#endif

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-std-namespace-modification)
#define FERRY_EXPAND(...) __VA_ARGS__
#define FERRY_OVERLOAD_FOR(policy, result, name, shape, types, parameters, ...)                                        \
  template <FERRY_EXPAND types>                                                                                        \
  FERRY_EXPAND result name(FERRY_POLICY(policy), FERRY_EXPAND parameters, ::ferry::detail::call_site site = {}) {      \
    namespace own = ::ferry::detail::standard;                                                                         \
    const auto parallel = [](auto&... all) -> decltype(own::name(all...)) { return own::name(all...); };               \
    const auto serial = [](auto&&... all) { return std::name(std::forward<decltype(all)>(all)...); };                  \
    return own::call<FERRY_EXPAND result, own::shape>(#name, site, parallel, serial, __VA_ARGS__);                     \
  }
/// Takes the result's type, the name, a shape from call.hpp, the template's and the function's parameters, and the
/// names of those.
#define FERRY_OVERLOAD(...)                                                                                            \
  FERRY_OVERLOAD_FOR(parallel_policy, __VA_ARGS__)                                                                     \
  FERRY_OVERLOAD_FOR(parallel_unsequenced_policy, __VA_ARGS__)

namespace std {

// Searching.
FERRY_OVERLOAD((bool), all_of, one_range, (class It, class Test), (It first, It last, Test test), first, last, test)
FERRY_OVERLOAD((bool), any_of, one_range, (class It, class Test), (It first, It last, Test test), first, last, test)
FERRY_OVERLOAD((bool), none_of, one_range, (class It, class Test), (It first, It last, Test test), first, last, test)
FERRY_OVERLOAD((bool), is_partitioned, one_range, (class It, class Test), (It first, It last, Test test), first, last,
               test)
FERRY_OVERLOAD((It), find, one_range, (class It, class T), (It first, It last, const T& value), first, last, value)
FERRY_OVERLOAD((It), find_if, one_range, (class It, class Test), (It first, It last, Test test), first, last, test)
FERRY_OVERLOAD((It), find_if_not, one_range, (class It, class Test), (It first, It last, Test test), first, last, test)
FERRY_OVERLOAD((A), find_end, one_range, (class A, class B), (A a, A a_last, B b, B b_last), a, a_last, b, b_last)
FERRY_OVERLOAD((A), find_end, one_range, (class A, class B, class Same), (A a, A a_last, B b, B b_last, Same same), a,
               a_last, b, b_last, same)
FERRY_OVERLOAD((A), find_first_of, one_range, (class A, class B), (A a, A a_last, B b, B b_last), a, a_last, b, b_last)
FERRY_OVERLOAD((A), find_first_of, one_range, (class A, class B, class Same), (A a, A a_last, B b, B b_last, Same same),
               a, a_last, b, b_last, same)
FERRY_OVERLOAD((A), search, one_range, (class A, class B), (A a, A a_last, B b, B b_last), a, a_last, b, b_last)
FERRY_OVERLOAD((A), search, one_range, (class A, class B, class Same), (A a, A a_last, B b, B b_last, Same same), a,
               a_last, b, b_last, same)
FERRY_OVERLOAD((It), adjacent_find, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((It), adjacent_find, one_range, (class It, class Same), (It first, It last, Same same), first, last,
               same)
FERRY_OVERLOAD((It), search_n, one_range, (class It, class Size, class T),
               (It first, It last, Size count, const T& value), first, last, count, value)
FERRY_OVERLOAD((It), search_n, one_range, (class It, class Size, class T, class Same),
               (It first, It last, Size count, const T& value, Same same), first, last, count, value, same)
FERRY_OVERLOAD((iter_difference_t<It>), count, one_range, (class It, class T), (It first, It last, const T& value),
               first, last, value)
FERRY_OVERLOAD((iter_difference_t<It>), count_if, one_range, (class It, class Test), (It first, It last, Test test),
               first, last, test)
FERRY_OVERLOAD((pair<A, B>), mismatch, one_range, (class A, class B), (A a, A a_last, B b), a, a_last, b)
FERRY_OVERLOAD((pair<A, B>), mismatch, one_range, (class A, class B, class Same), (A a, A a_last, B b, Same same), a,
               a_last, b, same)
FERRY_OVERLOAD((pair<A, B>), mismatch, one_range, (class A, class B), (A a, A a_last, B b, B b_last), a, a_last, b,
               b_last)
FERRY_OVERLOAD((pair<A, B>), mismatch, one_range, (class A, class B, class Same),
               (A a, A a_last, B b, B b_last, Same same), a, a_last, b, b_last, same)
FERRY_OVERLOAD((bool), equal, one_range, (class A, class B), (A a, A a_last, B b), a, a_last, b)
FERRY_OVERLOAD((bool), equal, one_range, (class A, class B, class Same), (A a, A a_last, B b, Same same), a, a_last, b,
               same)
FERRY_OVERLOAD((bool), equal, one_range, (class A, class B), (A a, A a_last, B b, B b_last), a, a_last, b, b_last)
FERRY_OVERLOAD((bool), equal, one_range, (class A, class B, class Same), (A a, A a_last, B b, B b_last, Same same), a,
               a_last, b, b_last, same)
FERRY_OVERLOAD((bool), lexicographical_compare, one_range, (class A, class B), (A a, A a_last, B b, B b_last), a,
               a_last, b, b_last)
FERRY_OVERLOAD((bool), lexicographical_compare, one_range, (class A, class B, class Less),
               (A a, A a_last, B b, B b_last, Less less), a, a_last, b, b_last, less)
FERRY_OVERLOAD((bool), is_sorted, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((bool), is_sorted, one_range, (class It, class Less), (It first, It last, Less less), first, last, less)
FERRY_OVERLOAD((bool), is_heap, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((bool), is_heap, one_range, (class It, class Less), (It first, It last, Less less), first, last, less)
FERRY_OVERLOAD((It), is_sorted_until, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((It), is_sorted_until, one_range, (class It, class Less), (It first, It last, Less less), first, last,
               less)
FERRY_OVERLOAD((It), is_heap_until, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((It), is_heap_until, one_range, (class It, class Less), (It first, It last, Less less), first, last,
               less)
FERRY_OVERLOAD((It), min_element, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((It), min_element, one_range, (class It, class Less), (It first, It last, Less less), first, last, less)
FERRY_OVERLOAD((It), max_element, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((It), max_element, one_range, (class It, class Less), (It first, It last, Less less), first, last, less)
FERRY_OVERLOAD((pair<It, It>), minmax_element, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((pair<It, It>), minmax_element, one_range, (class It, class Less), (It first, It last, Less less), first,
               last, less)

// Writing.
FERRY_OVERLOAD((void), for_each, one_range, (class It, class F), (It first, It last, F f), first, last, f)
FERRY_OVERLOAD((void), generate, one_range, (class It, class F), (It first, It last, F f), first, last, f)
FERRY_OVERLOAD((It), for_each_n, counted, (class It, class Size, class F), (It first, Size count, F f), first, count, f)
FERRY_OVERLOAD((It), generate_n, counted, (class It, class Size, class F), (It first, Size count, F f), first, count, f)
FERRY_OVERLOAD((Out), transform, one_range, (class In, class Out, class F), (In first, In last, Out out, F f), first,
               last, out, f)
FERRY_OVERLOAD((Out), transform, one_range, (class A, class B, class Out, class F), (A a, A a_last, B b, Out out, F f),
               a, a_last, b, out, f)
FERRY_OVERLOAD((Out), copy, one_range, (class In, class Out), (In first, In last, Out out), first, last, out)
FERRY_OVERLOAD((Out), move, one_range, (class In, class Out), (In first, In last, Out out), first, last, out)
FERRY_OVERLOAD((Out), reverse_copy, one_range, (class In, class Out), (In first, In last, Out out), first, last, out)
FERRY_OVERLOAD((Out), uninitialized_copy, one_range, (class In, class Out), (In first, In last, Out out), first, last,
               out)
FERRY_OVERLOAD((Out), uninitialized_move, one_range, (class In, class Out), (In first, In last, Out out), first, last,
               out)
FERRY_OVERLOAD((Out), copy_n, counted, (class In, class Size, class Out), (In first, Size count, Out out), first, count,
               out)
FERRY_OVERLOAD((Out), uninitialized_copy_n, counted, (class In, class Size, class Out), (In first, Size count, Out out),
               first, count, out)
FERRY_OVERLOAD((pair<In, Out>), uninitialized_move_n, counted, (class In, class Size, class Out),
               (In first, Size count, Out out), first, count, out)
FERRY_OVERLOAD((B), swap_ranges, one_range, (class A, class B), (A a, A a_last, B b), a, a_last, b)
FERRY_OVERLOAD((void), fill, one_range, (class It, class T), (It first, It last, const T& value), first, last, value)
FERRY_OVERLOAD((void), uninitialized_fill, one_range, (class It, class T), (It first, It last, const T& value), first,
               last, value)
FERRY_OVERLOAD((It), fill_n, counted, (class It, class Size, class T), (It first, Size count, const T& value), first,
               count, value)
FERRY_OVERLOAD((It), uninitialized_fill_n, counted, (class It, class Size, class T),
               (It first, Size count, const T& value), first, count, value)
FERRY_OVERLOAD((void), replace, one_range, (class It, class T), (It first, It last, const T& old, const T& value),
               first, last, old, value)
FERRY_OVERLOAD((void), replace_if, one_range, (class It, class Test, class T),
               (It first, It last, Test test, const T& value), first, last, test, value)
FERRY_OVERLOAD((Out), replace_copy, one_range, (class In, class Out, class T),
               (In first, In last, Out out, const T& old, const T& value), first, last, out, old, value)
FERRY_OVERLOAD((Out), replace_copy_if, one_range, (class In, class Out, class Test, class T),
               (In first, In last, Out out, Test test, const T& value), first, last, out, test, value)
FERRY_OVERLOAD((void), reverse, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((void), uninitialized_default_construct, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((void), uninitialized_value_construct, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((void), destroy, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((It), uninitialized_default_construct_n, counted, (class It, class Size), (It first, Size count), first,
               count)
FERRY_OVERLOAD((It), uninitialized_value_construct_n, counted, (class It, class Size), (It first, Size count), first,
               count)
FERRY_OVERLOAD((It), destroy_n, counted, (class It, class Size), (It first, Size count), first, count)
FERRY_OVERLOAD((Out), rotate_copy, with_middle, (class It, class Out), (It first, It middle, It last, Out out), first,
               middle, last, out)

// Ordering.
FERRY_OVERLOAD((Out), copy_if, one_range, (class In, class Out, class Test), (In first, In last, Out out, Test test),
               first, last, out, test)
FERRY_OVERLOAD((Out), remove_copy_if, one_range, (class In, class Out, class Test),
               (In first, In last, Out out, Test test), first, last, out, test)
FERRY_OVERLOAD((Out), remove_copy, one_range, (class In, class Out, class T),
               (In first, In last, Out out, const T& value), first, last, out, value)
FERRY_OVERLOAD((It), remove, one_range, (class It, class T), (It first, It last, const T& value), first, last, value)
FERRY_OVERLOAD((It), remove_if, one_range, (class It, class Test), (It first, It last, Test test), first, last, test)
FERRY_OVERLOAD((It), partition, one_range, (class It, class Test), (It first, It last, Test test), first, last, test)
FERRY_OVERLOAD((It), stable_partition, one_range, (class It, class Test), (It first, It last, Test test), first, last,
               test)
FERRY_OVERLOAD((It), unique, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((It), unique, one_range, (class It, class Same), (It first, It last, Same same), first, last, same)
FERRY_OVERLOAD((Out), unique_copy, one_range, (class In, class Out), (In first, In last, Out out), first, last, out)
FERRY_OVERLOAD((Out), unique_copy, one_range, (class In, class Out, class Same),
               (In first, In last, Out out, Same same), first, last, out, same)
FERRY_OVERLOAD((pair<A, B>), partition_copy, one_range, (class In, class A, class B, class Test),
               (In first, In last, A yes, B no, Test test), first, last, yes, no, test)
FERRY_OVERLOAD((It), rotate, with_middle, (class It), (It first, It middle, It last), first, middle, last)
FERRY_OVERLOAD((It), shift_left, one_range, (class It),
               (It first, It last, typename iterator_traits<It>::difference_type by), first, last, by)
FERRY_OVERLOAD((It), shift_right, one_range, (class It),
               (It first, It last, typename iterator_traits<It>::difference_type by), first, last, by)
FERRY_OVERLOAD((void), sort, sorting_one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((void), sort, sorting_one_range, (class It, class Less), (It first, It last, Less less), first, last,
               less)
FERRY_OVERLOAD((void), stable_sort, sorting_one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((void), stable_sort, sorting_one_range, (class It, class Less), (It first, It last, Less less), first,
               last, less)
FERRY_OVERLOAD((void), partial_sort, sorting_with_middle, (class It), (It first, It middle, It last), first, middle,
               last)
FERRY_OVERLOAD((void), partial_sort, sorting_with_middle, (class It, class Less),
               (It first, It middle, It last, Less less), first, middle, last, less)
FERRY_OVERLOAD((void), nth_element, sorting_with_middle, (class It), (It first, It middle, It last), first, middle,
               last)
FERRY_OVERLOAD((void), nth_element, sorting_with_middle, (class It, class Less),
               (It first, It middle, It last, Less less), first, middle, last, less)
FERRY_OVERLOAD((Out), partial_sort_copy, sorting_one_range, (class In, class Out),
               (In first, In last, Out out, Out out_last), first, last, out, out_last)
FERRY_OVERLOAD((Out), partial_sort_copy, sorting_one_range, (class In, class Out, class Less),
               (In first, In last, Out out, Out out_last, Less less), first, last, out, out_last, less)
FERRY_OVERLOAD((void), inplace_merge, with_middle, (class It), (It first, It middle, It last), first, middle, last)
FERRY_OVERLOAD((void), inplace_merge, with_middle, (class It, class Less), (It first, It middle, It last, Less less),
               first, middle, last, less)
FERRY_OVERLOAD((Out), merge, two_ranges, (class A, class B, class Out), (A a, A a_last, B b, B b_last, Out out), a,
               a_last, b, b_last, out)
FERRY_OVERLOAD((Out), merge, two_ranges, (class A, class B, class Out, class Less),
               (A a, A a_last, B b, B b_last, Out out, Less less), a, a_last, b, b_last, out, less)
FERRY_OVERLOAD((Out), set_union, two_ranges, (class A, class B, class Out), (A a, A a_last, B b, B b_last, Out out), a,
               a_last, b, b_last, out)
FERRY_OVERLOAD((Out), set_union, two_ranges, (class A, class B, class Out, class Less),
               (A a, A a_last, B b, B b_last, Out out, Less less), a, a_last, b, b_last, out, less)
FERRY_OVERLOAD((Out), set_intersection, two_ranges, (class A, class B, class Out),
               (A a, A a_last, B b, B b_last, Out out), a, a_last, b, b_last, out)
FERRY_OVERLOAD((Out), set_intersection, two_ranges, (class A, class B, class Out, class Less),
               (A a, A a_last, B b, B b_last, Out out, Less less), a, a_last, b, b_last, out, less)
FERRY_OVERLOAD((Out), set_difference, two_ranges, (class A, class B, class Out),
               (A a, A a_last, B b, B b_last, Out out), a, a_last, b, b_last, out)
FERRY_OVERLOAD((Out), set_difference, two_ranges, (class A, class B, class Out, class Less),
               (A a, A a_last, B b, B b_last, Out out, Less less), a, a_last, b, b_last, out, less)
FERRY_OVERLOAD((Out), set_symmetric_difference, two_ranges, (class A, class B, class Out),
               (A a, A a_last, B b, B b_last, Out out), a, a_last, b, b_last, out)
FERRY_OVERLOAD((Out), set_symmetric_difference, two_ranges, (class A, class B, class Out, class Less),
               (A a, A a_last, B b, B b_last, Out out, Less less), a, a_last, b, b_last, out, less)
FERRY_OVERLOAD((bool), includes, two_ranges, (class A, class B), (A a, A a_last, B b, B b_last), a, a_last, b, b_last)
FERRY_OVERLOAD((bool), includes, two_ranges, (class A, class B, class Less), (A a, A a_last, B b, B b_last, Less less),
               a, a_last, b, b_last, less)

// Numeric.
FERRY_OVERLOAD((iter_value_t<It>), reduce, one_range, (class It), (It first, It last), first, last)
FERRY_OVERLOAD((T), reduce, one_range, (class It, class T), (It first, It last, T init), first, last, init)
FERRY_OVERLOAD((T), reduce, one_range, (class It, class T, class Op), (It first, It last, T init, Op op), first, last,
               init, op)
FERRY_OVERLOAD((T), transform_reduce, one_range, (class A, class B, class T), (A a, A a_last, B b, T init), a, a_last,
               b, init)
FERRY_OVERLOAD((T), transform_reduce, one_range, (class A, class B, class T, class Op, class F),
               (A a, A a_last, B b, T init, Op op, F f), a, a_last, b, init, op, f)
FERRY_OVERLOAD((T), transform_reduce, one_range, (class It, class T, class Op, class F),
               (It first, It last, T init, Op op, F f), first, last, init, op, f)
FERRY_OVERLOAD((Out), exclusive_scan, one_range, (class In, class Out, class T), (In first, In last, Out out, T init),
               first, last, out, init)
FERRY_OVERLOAD((Out), exclusive_scan, one_range, (class In, class Out, class T, class Op),
               (In first, In last, Out out, T init, Op op), first, last, out, init, op)
FERRY_OVERLOAD((Out), inclusive_scan, one_range, (class In, class Out), (In first, In last, Out out), first, last, out)
FERRY_OVERLOAD((Out), inclusive_scan, one_range, (class In, class Out, class Op), (In first, In last, Out out, Op op),
               first, last, out, op)
FERRY_OVERLOAD((Out), inclusive_scan, one_range, (class In, class Out, class Op, class T),
               (In first, In last, Out out, Op op, T init), first, last, out, op, init)
FERRY_OVERLOAD((Out), transform_exclusive_scan, one_range, (class In, class Out, class T, class Op, class F),
               (In first, In last, Out out, T init, Op op, F f), first, last, out, init, op, f)
FERRY_OVERLOAD((Out), transform_inclusive_scan, one_range, (class In, class Out, class Op, class F),
               (In first, In last, Out out, Op op, F f), first, last, out, op, f)
FERRY_OVERLOAD((Out), transform_inclusive_scan, one_range, (class In, class Out, class Op, class F, class T),
               (In first, In last, Out out, Op op, F f, T init), first, last, out, op, f, init)
FERRY_OVERLOAD((Out), adjacent_difference, one_range, (class In, class Out), (In first, In last, Out out), first, last,
               out)
FERRY_OVERLOAD((Out), adjacent_difference, one_range, (class In, class Out, class Op),
               (In first, In last, Out out, Op op), first, last, out, op)

} // namespace std
// NOLINTEND(bugprone-macro-parentheses, bugprone-std-namespace-modification)

#undef FERRY_OVERLOAD
#undef FERRY_OVERLOAD_FOR
#undef FERRY_EXPAND
#undef FERRY_POLICY
