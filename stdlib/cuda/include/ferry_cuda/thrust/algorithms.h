// Thrust's algorithms over the steps of a policy `P`. all.h gives each its form without one. A lambda is `mutable`
// where it calls the user's function object, whose operator need not be `const`.
#pragma once

#include <ferry_cuda/thrust/device_steps.h>

namespace thrust {
namespace detail {
namespace algorithms {

template <class P, class T> using temporary = typename P::template temporary<T>;

template <class T> struct equals {
  T wanted;
  template <class U> FERRY_THRUST bool operator()(const U& value) const { return value == wanted; }
};

// Elements one by one.

template <class P, class It, class F> FERRY_THRUST It for_each(P, It first, It last, F f) {
  P::each(last - first, [in = detail::raw(first), f](size_t i) mutable { f(in[i]); });
  return last;
}
template <class P, class It, class Size, class F> FERRY_THRUST It for_each_n(P p, It first, Size count, F f) {
  return algorithms::for_each(p, first, first + count, f);
}

template <class P, class In, class Out, class F> FERRY_THRUST Out transform(P, In first, In last, Out result, F f) {
  P::each(last - first,
          [in = detail::raw(first), out = detail::raw(result), f](size_t i) mutable { out[i] = f(in[i]); });
  return result + (last - first);
}
template <class P, class A, class B, class Out, class F>
FERRY_THRUST Out transform(P, A first, A last, B others, Out result, F f) {
  P::each(last - first, [a = detail::raw(first), b = detail::raw(others), out = detail::raw(result),
                         f](size_t i) mutable { out[i] = f(a[i], b[i]); });
  return result + (last - first);
}
template <class P, class In, class Stencil, class Out, class F, class Test>
FERRY_THRUST Out transform_if(P, In first, In last, Stencil stencil, Out result, F f, Test test) {
  P::each(last - first, [in = detail::raw(first), marks = detail::raw(stencil), out = detail::raw(result), f,
                         test](size_t i) mutable {
    if (test(marks[i])) out[i] = f(in[i]);
  });
  return result + (last - first);
}
template <class P, class In, class Out, class F, class Test>
FERRY_THRUST Out transform_if(P p, In first, In last, Out result, F f, Test test) {
  return algorithms::transform_if(p, first, last, first, result, f, test);
}

template <class P, class In, class Out> FERRY_THRUST Out copy(P, In first, In last, Out result) {
  using from = raw_t<In>;
  using to = raw_t<Out>;
  if constexpr (std::is_same<P, device_policy>::value && std::is_pointer<from>::value && std::is_pointer<to>::value &&
                std::is_same<typename std::remove_cv<typename std::remove_pointer<from>::type>::type*, to>::value)
    check(cudaMemcpy(detail::raw(result), detail::raw(first), (last - first) * sizeof *detail::raw(first),
                     cudaMemcpyDefault));
  else
    P::each(last - first, [in = detail::raw(first), out = detail::raw(result)](size_t i) { out[i] = in[i]; });
  return result + (last - first);
}
template <class P, class In, class Size, class Out> FERRY_THRUST Out copy_n(P p, In first, Size count, Out result) {
  return algorithms::copy(p, first, first + count, result);
}

template <class P, class Out, class F> FERRY_THRUST void tabulate(P, Out first, Out last, F f) {
  P::each(last - first, [out = detail::raw(first), f](size_t i) mutable { out[i] = f(ptrdiff_t(i)); });
}
template <class P, class Out, class T> FERRY_THRUST void fill(P p, Out first, Out last, const T& given) {
  algorithms::tabulate(p, first, last, [value = value_of<Out>(given)](size_t) { return value; });
}
template <class P, class Out, class Size, class T> FERRY_THRUST Out fill_n(P p, Out first, Size count, const T& value) {
  algorithms::fill(p, first, first + count, value);
  return first + count;
}
template <class P, class Out, class F> FERRY_THRUST void generate(P p, Out first, Out last, F f) {
  algorithms::tabulate(p, first, last, [f](size_t) mutable { return f(); });
}
template <class P, class Out, class Size, class F> FERRY_THRUST Out generate_n(P p, Out first, Size count, F f) {
  algorithms::generate(p, first, first + count, f);
  return first + count;
}
template <class P, class Out, class T = value_of<Out>>
FERRY_THRUST void sequence(P p, Out first, Out last, T start = T(0), T step = T(1)) {
  algorithms::tabulate(p, first, last, [start, step](size_t i) { return T(start + step * T(i)); });
}

template <class P, class It, class Stencil, class Test, class T>
FERRY_THRUST void replace_if(P p, It first, It last, Stencil stencil, Test test, const T& value) {
  algorithms::transform_if(p, first, last, stencil, first, [value](const auto&) { return value; }, test);
}
template <class P, class It, class Test, class T>
FERRY_THRUST void replace_if(P p, It first, It last, Test test, const T& value) {
  algorithms::replace_if(p, first, last, first, test, value);
}
template <class P, class It, class T> FERRY_THRUST void replace(P p, It first, It last, const T& old, const T& value) {
  algorithms::replace_if(p, first, last, equals<T>{old}, value);
}

template <class P, class Map, class In, class Out>
FERRY_THRUST Out gather(P p, Map first, Map last, In source, Out result) {
  return algorithms::copy(p, thrust::make_permutation_iterator(source, first),
                          thrust::make_permutation_iterator(source, last), result);
}
template <class P, class Map, class Stencil, class In, class Out, class Test = identity<>>
FERRY_THRUST Out gather_if(P p, Map first, Map last, Stencil stencil, In source, Out result, Test test = {}) {
  return algorithms::transform_if(p, thrust::make_permutation_iterator(source, first),
                                  thrust::make_permutation_iterator(source, last), stencil, result, identity<>(), test);
}
template <class P, class In, class Map, class Out>
FERRY_THRUST void scatter(P p, In first, In last, Map map, Out result) {
  algorithms::copy(p, first, last, thrust::make_permutation_iterator(result, map));
}
template <class P, class In, class Map, class Stencil, class Out, class Test = identity<>>
FERRY_THRUST void scatter_if(P p, In first, In last, Map map, Stencil stencil, Out result, Test test = {}) {
  algorithms::transform_if(p, first, last, stencil, thrust::make_permutation_iterator(result, map), identity<>(), test);
}

template <class P, class A, class B> FERRY_THRUST B swap_ranges(P, A first, A last, B others) {
  P::each(last - first, [a = detail::raw(first), b = detail::raw(others)](size_t i) {
    const value_of<A> old = a[i];
    a[i] = b[i];
    b[i] = old;
  });
  return others + (last - first);
}
template <class P, class It> FERRY_THRUST void reverse(P p, It first, It last) {
  algorithms::swap_ranges(p, first, first + (last - first) / 2, thrust::make_reverse_iterator(last));
}
template <class P, class In, class Out> FERRY_THRUST Out reverse_copy(P p, In first, In last, Out result) {
  return algorithms::copy(p, thrust::make_reverse_iterator(last), thrust::make_reverse_iterator(first), result);
}

/// A range's elements as they were, for an algorithm that may write over them.
template <class P, class It> struct snapshot : temporary<P, value_of<It>> {
  FERRY_THRUST snapshot(It first, It last)
      : temporary<P, value_of<It>>(last - first), end(algorithms::copy(P{}, first, last, this->data())) {}
  value_of<It>* end;
};

template <class P, class In, class Out, class Op = minus<>>
FERRY_THRUST Out adjacent_difference(P, In first, In last, Out result, Op op = {}) {
  const snapshot<P, In> old(first, last);
  P::each(last - first, [in = old.data(), out = detail::raw(result), op](size_t i) mutable {
    out[i] = i == 0 ? in[0] : value_of<In>(op(in[i], in[i - 1]));
  });
  return result + (last - first);
}

// Reductions and searches.

template <class P, class T, class At, class Op> FERRY_THRUST T sum_up(size_t count, At at, T init, Op op) {
  if (count == 0) return init;
  const temporary<P, T> answer(1);
  P::template fold<T>(count, at, op, [to = answer.data(), init, op](const T& sum) mutable { *to = op(init, sum); });
  return P::read(answer.data());
}
template <class P, class In, class F, class T, class Op>
FERRY_THRUST T transform_reduce(P, In first, In last, F f, T init, Op op) {
  return algorithms::sum_up<P>(
      last - first, [in = detail::raw(first), f](size_t i) mutable { return f(in[i]); }, init, op);
}
template <class P, class In, class T = value_of<In>, class Op = plus<T>>
FERRY_THRUST T reduce(P, In first, In last, T init = T(), Op op = {}) {
  return algorithms::sum_up<P>(last - first, [in = detail::raw(first)](size_t i) { return T(in[i]); }, init, op);
}
template <class P, class A, class B, class T, class Sum = plus<T>, class Product = multiplies<T>>
FERRY_THRUST T inner_product(P, A first, A last, B others, T init, Sum sum = {}, Product product = {}) {
  return algorithms::sum_up<P>(
      last - first,
      [a = detail::raw(first), b = detail::raw(others), product](size_t i) mutable { return product(a[i], b[i]); },
      init, sum);
}
template <class P, class In, class Test> FERRY_THRUST ptrdiff_t count_if(P, In first, In last, Test test) {
  return algorithms::sum_up<P>(
      last - first, [in = detail::raw(first), test](size_t i) mutable { return test(in[i]) ? 1 : 0; }, ptrdiff_t(0),
      plus<ptrdiff_t>());
}
template <class P, class In, class T> FERRY_THRUST ptrdiff_t count(P p, In first, In last, const T& value) {
  return algorithms::count_if(p, first, last, equals<T>{value});
}

template <class P, class Test> FERRY_THRUST size_t first_index(size_t count, Test test) {
  return algorithms::sum_up<P>(
      count, [count, test](size_t i) mutable { return test(i) ? i : count; }, count, minimum<size_t>());
}
template <class P, class In, class Test> FERRY_THRUST In find_if(P, In first, In last, Test test) {
  return first + algorithms::first_index<P>(last - first,
                                            [in = detail::raw(first), test](size_t i) mutable { return test(in[i]); });
}
template <class P, class In, class Test> FERRY_THRUST In find_if_not(P p, In first, In last, Test test) {
  return algorithms::find_if(p, first, last, negation<Test>{test});
}
template <class P, class In, class T> FERRY_THRUST In find(P p, In first, In last, const T& value) {
  return algorithms::find_if(p, first, last, equals<T>{value});
}
template <class P, class In, class Test> FERRY_THRUST bool any_of(P p, In first, In last, Test test) {
  return algorithms::find_if(p, first, last, test) != last;
}
template <class P, class In, class Test> FERRY_THRUST bool none_of(P p, In first, In last, Test test) {
  return !algorithms::any_of(p, first, last, test);
}
template <class P, class In, class Test> FERRY_THRUST bool all_of(P p, In first, In last, Test test) {
  return algorithms::find_if_not(p, first, last, test) == last;
}

template <class P, class A, class B, class Same = equal_to<>>
FERRY_THRUST pair<A, B> mismatch(P, A first, A last, B others, Same same = {}) {
  const size_t at = algorithms::first_index<P>(last - first, [a = detail::raw(first), b = detail::raw(others),
                                                              same](size_t i) mutable { return !same(a[i], b[i]); });
  return {first + at, others + at};
}
template <class P, class A, class B, class Same = equal_to<>>
FERRY_THRUST bool equal(P p, A first, A last, B others, Same same = {}) {
  return algorithms::mismatch(p, first, last, others, same).first == last;
}
template <class P, class In, class Less = less<>>
FERRY_THRUST In is_sorted_until(P, In first, In last, Less less = {}) {
  return first + algorithms::first_index<P>(last - first, [in = detail::raw(first), less](size_t i) mutable {
           return i != 0 && less(in[i], in[i - 1]);
         });
}
template <class P, class In, class Less = less<>> FERRY_THRUST bool is_sorted(P p, In first, In last, Less less = {}) {
  return algorithms::is_sorted_until(p, first, last, less) == last;
}

/// Of two indices with their elements, the one whose element is less; or else the earlier.
template <class Less> struct first_least {
  Less less;
  template <class Found> FERRY_THRUST Found operator()(const Found& a, const Found& b) {
    return less(b.second, a.second) || (!less(a.second, b.second) && b.first < a.first) ? b : a;
  }
};
template <class Less> struct swapped {
  Less less;
  template <class T> FERRY_THRUST bool operator()(const T& a, const T& b) { return less(b, a); }
};
template <class P, class In, class Less = less<>> FERRY_THRUST In min_element(P, In first, In last, Less less = {}) {
  using found = pair<size_t, value_of<In>>;
  if (first == last) return last;
  const temporary<P, size_t> answer(1);
  P::template fold<found>(
      last - first, [in = detail::raw(first)](size_t i) { return found(i, in[i]); }, first_least<Less>{less},
      [to = answer.data()](const found& best) { *to = best.first; });
  return first + P::read(answer.data());
}
template <class P, class In, class Less = less<>> FERRY_THRUST In max_element(P p, In first, In last, Less less = {}) {
  return algorithms::min_element(p, first, last, swapped<Less>{less});
}
template <class P, class In, class Less = less<>>
FERRY_THRUST pair<In, In> minmax_element(P p, In first, In last, Less less = {}) {
  return {algorithms::min_element(p, first, last, less), algorithms::max_element(p, first, last, less)};
}

} // namespace algorithms
} // namespace detail
} // namespace thrust
