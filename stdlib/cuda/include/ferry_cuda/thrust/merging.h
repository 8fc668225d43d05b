// More of algorithms.h: those over two sorted ranges. Each element finds its place in the other by bisection.
#pragma once

#include <ferry_cuda/thrust/ordering.h>

namespace thrust {
namespace detail {
namespace algorithms {

/// Writes each range's values where a merge would put its keys.
template <class P, class A, class B, class Values, class OtherValues, class Out, class Less>
FERRY_THRUST Out merge_values(A first, A last, B others, B others_end, Values values, OtherValues other_values,
                              Out result, Less less) {
  bound<A, Less, true> in_first{detail::raw(first), size_t(last - first), less};
  bound<B, Less, false> in_others{detail::raw(others), size_t(others_end - others), less};
  P::each(in_first.count + in_others.count,
          [in_first, in_others, a = detail::raw(values), b = detail::raw(other_values),
           out = detail::raw(result)](size_t i) mutable {
            const size_t j = i - in_first.count;
            if (i < in_first.count)
              out[i + in_others(in_first.sorted[i])] = a[i];
            else
              out[j + in_first(in_others.sorted[j])] = b[j];
          });
  return result + (in_first.count + in_others.count);
}
template <class P, class A, class B, class Out, class Less = less<>>
FERRY_THRUST Out merge(P, A first, A last, B others, B others_end, Out result, Less less = {}) {
  return algorithms::merge_values<P>(first, last, others, others_end, first, others, result, less);
}
template <class P, class A, class B, class Values, class OtherValues, class KeysOut, class Out, class Less = less<>>
FERRY_THRUST pair<KeysOut, Out> merge_by_key(P p, A first, A last, B others, B others_end, Values values,
                                             OtherValues other_values, KeysOut keys_result, Out result,
                                             Less less = {}) {
  return {algorithms::merge(p, first, last, others, others_end, keys_result, less),
          algorithms::merge_values<P>(first, last, others, others_end, values, other_values, result, less)};
}

/// Copies the elements that have a partner in the other range, or those that have none. Equal ones pair off in order.
template <class P, class A, class B, class Out, class Less>
FERRY_THRUST Out select_by_partner(bool has_one, A first, A last, B others, B others_end, Out result, Less less) {
  bound<A, Less, false> in_first{detail::raw(first), size_t(last - first), less};
  bound<B, Less, false> in_others{detail::raw(others), size_t(others_end - others), less};
  return algorithms::select<P>(in_first.count, first, result, [in_first, in_others, has_one](size_t i) mutable {
    const value_of<A> own = in_first.sorted[i];
    const size_t partner = in_others(own) + (i - in_first(own));
    return has_one == (partner < in_others.count && !in_others.less(own, in_others.sorted[partner]));
  });
}
template <class P, class A, class B, class Out, class Less = less<>>
FERRY_THRUST Out set_intersection(P, A first, A last, B others, B others_end, Out result, Less less = {}) {
  return algorithms::select_by_partner<P>(true, first, last, others, others_end, result, less);
}
template <class P, class A, class B, class Out, class Less = less<>>
FERRY_THRUST Out set_difference(P, A first, A last, B others, B others_end, Out result, Less less = {}) {
  return algorithms::select_by_partner<P>(false, first, last, others, others_end, result, less);
}
template <class P, class A, class B, class Out, class Less = less<>>
FERRY_THRUST Out set_union(P p, A first, A last, B others, B others_end, Out result, Less less = {}) {
  const temporary<P, value_of<B>> added(others_end - others);
  return algorithms::merge(p, first, last, added.data(),
                           algorithms::set_difference(p, others, others_end, first, last, added.data(), less), result,
                           less);
}
template <class P, class A, class B, class Out, class Less = less<>>
FERRY_THRUST Out set_symmetric_difference(P p, A first, A last, B others, B others_end, Out result, Less less = {}) {
  const temporary<P, value_of<A>> kept(last - first);
  const temporary<P, value_of<B>> added(others_end - others);
  return algorithms::merge(
      p, kept.data(), algorithms::set_difference(p, first, last, others, others_end, kept.data(), less), added.data(),
      algorithms::set_difference(p, others, others_end, first, last, added.data(), less), result, less);
}

} // namespace algorithms
} // namespace detail
} // namespace thrust
