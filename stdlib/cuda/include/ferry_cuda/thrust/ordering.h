// More of algorithms.h: those in which order matters.
#pragma once

#include <ferry_cuda/thrust/algorithms.h>

namespace thrust {
namespace detail {
namespace algorithms {

// Scans.

/// Ferry's own scan takes these in one pass.
template <class P, class In, class Out, class T, class Op>
constexpr bool adds_words = std::is_same<P, device_policy>::value && std::is_integral<T>::value && sizeof(T) == 4 &&
                            std::is_convertible<raw_t<In>, const T*>::value && std::is_same<raw_t<Out>, T*>::value &&
                            (std::is_same<Op, plus<>>::value || std::is_same<Op, plus<T>>::value);

template <class P, class In, class Out, class Op = plus<>>
FERRY_THRUST Out inclusive_scan(P, In first, In last, Out result, Op op = {}) {
  using T = value_of<In>;
  if constexpr (adds_words<P, In, Out, T, Op>)
    check(
        ferry_cuda_add_up((const unsigned*)detail::raw(first), (unsigned*)detail::raw(result), last - first, nullptr));
  else
    P::template scan<T>(
        last - first, [in = detail::raw(first)](size_t i) { return T(in[i]); }, op,
        [out = detail::raw(result)](size_t i, const T&, const T& through) { out[i] = through; });
  return result + (last - first);
}
template <class P, class In, class Out, class T = value_of<In>, class Op = plus<>>
FERRY_THRUST Out exclusive_scan(P, In first, In last, Out result, T init = T(), Op op = {}) {
  if constexpr (adds_words<P, In, Out, T, Op>)
    check(ferry_cuda_add_up((const unsigned*)detail::raw(first), (unsigned*)detail::raw(result), last - first,
                            (const unsigned*)&init));
  else
    P::template scan<T>(
        last - first, [in = detail::raw(first)](size_t i) { return T(in[i]); }, op,
        [out = detail::raw(result), init, op](size_t i, const T& before, const T&) mutable {
          out[i] = i == 0 ? init : T(op(init, before));
        });
  return result + (last - first);
}
template <class P, class In, class Out, class F, class Op>
FERRY_THRUST Out transform_inclusive_scan(P p, In first, In last, Out result, F f, Op op) {
  return algorithms::inclusive_scan(p, thrust::make_transform_iterator(first, f),
                                    thrust::make_transform_iterator(last, f), result, op);
}
template <class P, class In, class Out, class F, class T, class Op>
FERRY_THRUST Out transform_exclusive_scan(P p, In first, In last, Out result, F f, T init, Op op) {
  return algorithms::exclusive_scan(p, thrust::make_transform_iterator(first, f),
                                    thrust::make_transform_iterator(last, f), result, init, op);
}

/// Whether a run of equal keys starts at an index.
template <class Keys, class Same> struct starts_run {
  raw_t<Keys> keys;
  Same same;
  FERRY_THRUST bool operator()(size_t i) { return i == 0 || !same(keys[i - 1], keys[i]); }
};

/// A scan of pairs: how many runs have started, and the sum since the last did.
template <class P, class T, class Starts, class In, class Op, class Put>
FERRY_THRUST void scan_runs(size_t count, Starts starts, In values, Op op, Put put) {
  using sum = pair<size_t, T>;
  P::template scan<sum>(
      count, [starts, in = detail::raw(values)](size_t i) mutable { return sum(starts(i), T(in[i])); },
      [op](const sum& a, const sum& b) mutable {
        return sum(a.first + b.first, b.first != 0 ? b.second : T(op(a.second, b.second)));
      },
      put);
}
template <class P, class Keys, class In, class Out, class Same = equal_to<>, class Op = plus<>>
FERRY_THRUST Out inclusive_scan_by_key(P, Keys first, Keys last, In values, Out result, Same same = {}, Op op = {}) {
  const snapshot<P, Keys> keys(first, last);
  algorithms::scan_runs<P, value_of<In>>(
      last - first, starts_run<value_of<Keys>*, Same>{keys.data(), same}, values, op,
      [out = detail::raw(result)](size_t i, const auto&, const auto& through) { out[i] = through.second; });
  return result + (last - first);
}
template <class P, class Keys, class In, class Out, class T = value_of<In>, class Same = equal_to<>, class Op = plus<>>
FERRY_THRUST Out exclusive_scan_by_key(P, Keys first, Keys last, In values, Out result, T init = T(), Same same = {},
                                       Op op = {}) {
  const snapshot<P, Keys> keys(first, last);
  algorithms::scan_runs<P, T>(
      last - first, starts_run<value_of<Keys>*, Same>{keys.data(), same}, values, op,
      [out = detail::raw(result), init, op](size_t i, const auto& before, const auto& through) mutable {
        out[i] = i == 0 || before.first != through.first ? init : T(op(init, before.second));
      });
  return result + (last - first);
}
template <class P, class Keys, class In, class KeysOut, class Out, class Same = equal_to<>, class Op = plus<>>
FERRY_THRUST pair<KeysOut, Out> reduce_by_key(P, Keys first, Keys last, In values, KeysOut keys_result, Out result,
                                              Same same = {}, Op op = {}) {
  const size_t count = last - first;
  if (count == 0) return {keys_result, result};
  // Programs write the result over the input.
  const snapshot<P, Keys> keys(first, last);
  const snapshot<P, In> terms(values, values + count);
  const temporary<P, size_t> runs(1);
  algorithms::scan_runs<P, value_of<In>>(count, starts_run<value_of<Keys>*, Same>{keys.data(), same}, terms.data(), op,
                                         [count, in = keys.data(), keys_out = detail::raw(keys_result),
                                          out = detail::raw(result),
                                          total = runs.data()](size_t i, const auto& before, const auto& through) {
                                           const bool starts = i == 0 || before.first != through.first;
                                           if (starts) keys_out[through.first - 1] = in[i];
                                           if (starts && i != 0) out[before.first - 1] = before.second;
                                           if (i + 1 == count) out[(*total = through.first) - 1] = through.second;
                                         });
  const size_t found = P::read(runs.data());
  return {keys_result + found, result + found};
}

// Selections.

/// Calls `put(i, rank, is_kept)`, where the rank is among those that are kept or among the others. Returns how many
/// are.
template <class P, class Keeps, class Put> FERRY_THRUST size_t split(size_t count, Keeps keeps, Put put) {
  if (count == 0) return 0;
  const temporary<P, size_t> kept(1);
  P::template scan<size_t>(
      count, [keeps](size_t i) mutable { return size_t(bool(keeps(i))); }, plus<size_t>(),
      [count, put, total = kept.data()](size_t i, size_t before, size_t through) mutable {
        const bool is_kept = through != (i == 0 ? 0 : before);
        put(i, is_kept ? through - 1 : i - through, is_kept);
        if (i + 1 == count) *total = through;
      });
  return P::read(kept.data());
}
template <class P, class In, class Out, class Keeps>
FERRY_THRUST Out select(size_t count, In first, Out result, Keeps keeps) {
  return result +
         algorithms::split<P>(
             count, keeps, [in = detail::raw(first), out = detail::raw(result)](size_t i, size_t rank, bool is_kept) {
               if (is_kept) out[rank] = in[i];
             });
}
template <class P, class In, class Stencil, class Out, class Test>
FERRY_THRUST Out copy_if(P, In first, In last, Stencil stencil, Out result, Test test) {
  return algorithms::select<P>(last - first, first, result,
                               [marks = detail::raw(stencil), test](size_t i) mutable { return test(marks[i]); });
}
template <class P, class In, class Out, class Test>
FERRY_THRUST Out copy_if(P p, In first, In last, Out result, Test test) {
  return algorithms::copy_if(p, first, last, first, result, test);
}
template <class P, class In, class Out, class Test>
FERRY_THRUST Out remove_copy_if(P p, In first, In last, Out result, Test test) {
  return algorithms::copy_if(p, first, last, result, negation<Test>{test});
}
template <class P, class In, class Out, class T>
FERRY_THRUST Out remove_copy(P p, In first, In last, Out result, const T& value) {
  return algorithms::remove_copy_if(p, first, last, result, equals<T>{value});
}
template <class P, class It, class Stencil, class Test>
FERRY_THRUST It remove_if(P p, It first, It last, Stencil stencil, Test test) {
  const temporary<P, value_of<It>> kept(last - first);
  return algorithms::copy(p, kept.data(),
                          algorithms::copy_if(p, first, last, stencil, kept.data(), negation<Test>{test}), first);
}
template <class P, class It, class Test> FERRY_THRUST It remove_if(P p, It first, It last, Test test) {
  return algorithms::remove_if(p, first, last, first, test);
}
template <class P, class It, class T> FERRY_THRUST It remove(P p, It first, It last, const T& value) {
  return algorithms::remove_if(p, first, last, equals<T>{value});
}

template <class P, class In, class Out, class Same = equal_to<>>
FERRY_THRUST Out unique_copy(P, In first, In last, Out result, Same same = {}) {
  return algorithms::select<P>(last - first, first, result, starts_run<In, Same>{detail::raw(first), same});
}
template <class P, class It, class Same = equal_to<>> FERRY_THRUST It unique(P p, It first, It last, Same same = {}) {
  const snapshot<P, It> old(first, last);
  return algorithms::unique_copy(p, old.data(), old.end, first, same);
}
template <class P, class Keys, class In, class KeysOut, class Out, class Same = equal_to<>>
FERRY_THRUST pair<KeysOut, Out> unique_by_key_copy(P p, Keys first, Keys last, In values, KeysOut keys_result,
                                                   Out result, Same same = {}) {
  const Out end = algorithms::select<P>(last - first, values, result, starts_run<Keys, Same>{detail::raw(first), same});
  return {algorithms::unique_copy(p, first, last, keys_result, same), end};
}
template <class P, class Keys, class Values, class Same = equal_to<>>
FERRY_THRUST pair<Keys, Values> unique_by_key(P p, Keys first, Keys last, Values values, Same same = {}) {
  const snapshot<P, Keys> keys(first, last);
  const snapshot<P, Values> old(values, values + (last - first));
  return algorithms::unique_by_key_copy(p, keys.data(), keys.end, old.data(), first, values, same);
}
template <class P, class In, class Kept, class Others, class Test>
FERRY_THRUST pair<Kept, Others> partition_copy(P p, In first, In last, Kept kept, Others others, Test test) {
  return {algorithms::copy_if(p, first, last, kept, test), algorithms::remove_copy_if(p, first, last, others, test)};
}
template <class P, class It, class Stencil, class Test>
FERRY_THRUST It stable_partition(P p, It first, It last, Stencil stencil, Test test) {
  const snapshot<P, It> old(first, last);
  // The stencil may be among what moves.
  const temporary<P, bool> marks(last - first);
  algorithms::transform(p, stencil, stencil + (last - first), marks.data(), test);
  const It middle = algorithms::copy_if(p, old.data(), old.end, marks.data(), first, identity<>());
  algorithms::copy_if(p, old.data(), old.end, marks.data(), middle, logical_not<>());
  return middle;
}
template <class P, class It, class Test> FERRY_THRUST It stable_partition(P p, It first, It last, Test test) {
  return algorithms::stable_partition(p, first, last, first, test);
}
template <class P, class It, class... Rest> FERRY_THRUST It partition(P p, It first, It last, Rest... rest) {
  return algorithms::stable_partition(p, first, last, rest...);
}
template <class P, class It, class Test> FERRY_THRUST It partition_point(P p, It first, It last, Test test) {
  return algorithms::find_if_not(p, first, last, test);
}
template <class P, class It, class Test> FERRY_THRUST bool is_partitioned(P p, It first, It last, Test test) {
  return algorithms::none_of(p, algorithms::find_if_not(p, first, last, test), last, test);
}

// Order.

template <class P, class Keys, class Values, class Less = less<>>
FERRY_THRUST void stable_sort_by_key(P, Keys first, Keys last, Values values, Less less = {}) {
  P::sort(last - first, detail::raw(first), detail::raw(values), less);
}
template <class P, class Keys, class Values, class Less = less<>>
FERRY_THRUST void sort_by_key(P p, Keys first, Keys last, Values values, Less less = {}) {
  algorithms::stable_sort_by_key(p, first, last, values, less);
}
template <class P, class It, class Less = less<>>
FERRY_THRUST void stable_sort(P p, It first, It last, Less less = {}) {
  algorithms::stable_sort_by_key(p, first, last, no_values(), less);
}
template <class P, class It, class Less = less<>> FERRY_THRUST void sort(P p, It first, It last, Less less = {}) {
  algorithms::stable_sort(p, first, last, less);
}

/// Where a value belongs in a sorted range: before its equals, or after them.
template <class It, class Less, bool IsUpper> struct bound {
  raw_t<It> sorted;
  size_t count;
  Less less;
  template <class T> FERRY_THRUST size_t operator()(const T& value) {
    return detail::partition_point(count, [&](size_t i) {
      if constexpr (IsUpper)
        return !less(value, sorted[i]);
      else
        return bool(less(sorted[i], value));
    });
  }
};
template <class P, class F, class T> FERRY_THRUST auto evaluate(F f, const T& value) {
  const temporary<P, size_t> answer(1);
  P::each(1, [to = answer.data(), f, value](size_t) mutable { *to = f(value); });
  return P::read(answer.data());
}
#define FERRY_THRUST_BOUND(name, is_upper)                                                                             \
  template <class P, class It, class T, class Less = less<>>                                                           \
  FERRY_THRUST It name(P, It first, It last, const T& value, Less less = {}) {                                         \
    return first +                                                                                                     \
           algorithms::evaluate<P>(bound<It, Less, is_upper>{detail::raw(first), size_t(last - first), less}, value);  \
  }                                                                                                                    \
  template <class P, class It, class In, class Out, class Less = less<>>                                               \
  FERRY_THRUST Out name(P p, It first, It last, In values, In values_end, Out result, Less less = {}) {                \
    return algorithms::transform(p, values, values_end, result,                                                        \
                                 bound<It, Less, is_upper>{detail::raw(first), size_t(last - first), less});           \
  }
FERRY_THRUST_BOUND(lower_bound, false)
FERRY_THRUST_BOUND(upper_bound, true)
#undef FERRY_THRUST_BOUND

template <class It, class Less> struct is_among {
  bound<It, Less, false> find;
  template <class T> FERRY_THRUST bool operator()(const T& value) {
    const size_t at = find(value);
    return at != find.count && !find.less(value, find.sorted[at]);
  }
};
template <class P, class It, class T, class Less = less<>>
FERRY_THRUST bool binary_search(P, It first, It last, const T& value, Less less = {}) {
  return algorithms::evaluate<P>(is_among<It, Less>{{detail::raw(first), size_t(last - first), less}}, value);
}
template <class P, class It, class In, class Out, class Less = less<>>
FERRY_THRUST Out binary_search(P p, It first, It last, In values, In values_end, Out result, Less less = {}) {
  return algorithms::transform(p, values, values_end, result,
                               is_among<It, Less>{{detail::raw(first), size_t(last - first), less}});
}

template <class P, class It, class T, class Less = less<>>
FERRY_THRUST pair<It, It> equal_range(P p, It first, It last, const T& value, Less less = {}) {
  return {algorithms::lower_bound(p, first, last, value, less), algorithms::upper_bound(p, first, last, value, less)};
}

} // namespace algorithms
} // namespace detail
} // namespace thrust
