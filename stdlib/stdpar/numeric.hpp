// The algorithms of <numeric>. Each takes a queue in place of the policy.
#pragma once

#include <ferry/stdlib/algorithm/scan.hpp>
#include <ferry/stdlib/stdpar/elements.hpp>

namespace ferry::detail::standard {

/// Sums pass between items, and each term starts one of its own.
template <class T, class Term, class Op>
concept sum_of = plain<T> && std::is_convertible_v<Term, T> && std::is_invocable_r_v<T, Op&, T&, T&>;

template <class F, class... Its> using term_of = std::invoke_result_t<F&, decltype(*std::declval<Its&>())...>;

/// Takes sums of any constness and category, as `op` may want references.
template <class T, class Op> struct adding {
  Op& op;
  T operator()(T a, T b) const { return op(a, b); }
};

} // namespace ferry::detail::standard

template <class T, class Op>
inline constexpr bool ferry::detail::is_plain_operator<ferry::detail::standard::adding<T, Op>> = is_plain_operator<Op>;

namespace ferry::detail::standard {

template <class It, class T, class Op, class F>
  requires sum_of<T, term_of<F, It>, Op>
T transform_reduce(queue& q, It first, It last, T init, Op op, F f) {
  const auto all = standard::elements<F>(first, last);
  const adding<T, Op> add{op};
  return fold<T>(q, all.size(), init, add, [all, &f](std::size_t i) -> T { return f(*at(all, i)); });
}

template <class A, class B, class T, class Op = std::plus<>, class F = std::multiplies<>>
  requires iterator<B> && sum_of<T, term_of<F, A, B>, Op>
T inner_product(queue& q, A a, A a_last, B b, T init, Op op = {}, F f = {}) {
  const auto left = standard::elements<F>(a, a_last);
  const auto right = standard::elements<F>(b, left.size());
  const adding<T, Op> add{op};
  return fold<T>(q, left.size(), init, add,
                 [left, right, &f](std::size_t i) -> T { return f(*at(left, i), *at(right, i)); });
}

template <class A, class B, class T>
auto transform_reduce(queue& q, A a, A a_last, B b, T init)
    -> decltype(standard::inner_product(q, a, a_last, b, init)) {
  return standard::inner_product(q, a, a_last, b, init);
}
template <class A, class B, class T, class Op, class F>
auto transform_reduce(queue& q, A a, A a_last, B b, T init, Op op, F f)
    -> decltype(standard::inner_product(q, a, a_last, b, init, op, f)) {
  return standard::inner_product(q, a, a_last, b, init, op, f);
}

template <class It, class T = std::iter_value_t<It>, class Op = std::plus<>>
  requires sum_of<T, term_of<std::identity, It>, Op>
T reduce(queue& q, It first, It last, T init = T(), Op op = {}) {
  return standard::transform_reduce(q, first, last, init, op, std::identity{});
}

/// The terms of a scan, as a sequence of `T`.
template <class T, class It, class F> auto terms(It first, It last, F& f) {
  const auto all = standard::elements<F>(first, last);
  if constexpr (std::is_same_v<F, std::identity>)
    return all;
  else
    return generated(all.size(), [all, &f](std::size_t i) -> T { return f(*at(all, i)); });
}

template <class T, class Terms, class Out, class Init, class Op>
Out scan_into(queue& q, Terms all, Out out, const Init& init, Op& op) {
  const adding<T, Op> add{op};
  scan<T>(q, algorithm_plan::of(q), all, standard::elements(out, all.size()), init, add);
  return standard::after(out, all.size());
}

template <class T, class Term, class Op>
concept running_sum_of = sum_of<T, Term, Op> && std::is_copy_assignable_v<T>;

template <class In, class Out, class T, class Op, class F>
  requires running_sum_of<T, term_of<F, In>, Op>
Out transform_exclusive_scan(queue& q, In first, In last, Out out, T init, Op op, F f) {
  return standard::scan_into<T>(q, standard::terms<T>(first, last, f), out, init, op);
}

template <class In, class Out, class Op, class F, class T = std::remove_cvref_t<term_of<F, In>>>
  requires running_sum_of<T, term_of<F, In>, Op>
Out transform_inclusive_scan(queue& q, In first, In last, Out out, Op op, F f) {
  return standard::scan_into<T>(q, standard::terms<T>(first, last, f), out, inclusive{}, op);
}

template <class In, class Out, class Op, class F, class T>
  requires running_sum_of<T, term_of<F, In>, Op>
Out transform_inclusive_scan(queue& q, In first, In last, Out out, Op op, F f, T init) {
  const auto all = standard::terms<T>(first, last, f);
  const auto with_init = generated(all.size(), [all, init, add = adding<T, Op>{op}](std::size_t i) {
    const T term = *at(all, i);
    return i == 0 ? add(init, term) : term;
  });
  return standard::scan_into<T>(q, with_init, out, inclusive{}, op);
}

template <class In, class Out, class T, class Op = std::plus<>>
  requires running_sum_of<T, term_of<std::identity, In>, Op>
Out exclusive_scan(queue& q, In first, In last, Out out, T init, Op op = {}) {
  return standard::transform_exclusive_scan(q, first, last, out, init, op, std::identity{});
}

template <class In, class Out, class Op = std::plus<>>
  requires running_sum_of<std::iter_value_t<In>, term_of<std::identity, In>, Op>
Out inclusive_scan(queue& q, In first, In last, Out out, Op op = {}) {
  return standard::scan_into<std::iter_value_t<In>>(q, standard::elements(first, last), out, inclusive{}, op);
}

template <class In, class Out, class Op, class T>
  requires running_sum_of<T, term_of<std::identity, In>, Op>
Out inclusive_scan(queue& q, In first, In last, Out out, Op op, T init) {
  return standard::transform_inclusive_scan(q, first, last, out, op, std::identity{}, init);
}

template <class In, class Out, class Op = std::minus<>>
Out adjacent_difference(queue& q, In first, In last, Out out, Op op = {}) {
  const auto from = standard::elements<Op>(first, last);
  const auto to = standard::elements(out, from.size());
  for_indices(q, from.size(), [from, to, &op](std::size_t i) {
    if (i == 0)
      *at(to, i) = *at(from, i);
    else
      *at(to, i) = op(*at(from, i), *at(from, i - 1));
  });
  return standard::after(out, from.size());
}

} // namespace ferry::detail::standard
