// Parallel algorithms over host ranges and buffers alike. Each takes an optional `queue&` first.
// One that uses a host range or gives a result returns when it is done; the others may return earlier.
#pragma once

#include <ferry/ferry.hpp>
#include <ferry/stdlib/algorithm/histogram.hpp>
#include <ferry/stdlib/algorithm/scan.hpp>
#include <ferry/stdlib/algorithm/select.hpp>
#include <ferry/stdlib/algorithm/sort.hpp>

namespace ferry {

namespace detail {

template <range R> auto writable(R& r) {
  const auto all = elements(r);
  return std::span(all.data(), all.size());
}
template <range R> std::span<const element_of<R>> readable(R& r) { return writable(r); }

/// The first `size` elements; throws if there are fewer.
template <class T> std::span<T> at_least(std::size_t size, std::span<T> all, const char* algorithm, const char* role) {
  if (all.size() < size) throw_short_range(algorithm, role, all.size(), size);
  return all.first(size);
}

template <class To, class From> constexpr bool narrows() {
  if constexpr (std::is_arithmetic_v<To> && std::is_arithmetic_v<From>)
    return std::is_floating_point_v<To> == std::is_floating_point_v<From> ? sizeof(To) < sizeof(From)
                                                                          : std::is_floating_point_v<From>;
  return false;
}

template <class T, class Op, class Element> constexpr void check_init() {
  using sum = std::remove_cvref_t<std::invoke_result_t<Op&, T, Element>>;
  static_assert(!narrows<T, std::remove_cvref_t<Element>>() || !narrows<T, sum>(),
                "the type of 'init' would truncate the elements; give it their type, as in 0.0 or std::uint64_t{0}");
}

/// The index of the first element that no other comes before; the size if there is none.
template <class T, class Before> std::size_t first_extreme(queue& q, std::span<const T> in, Before before) {
  struct candidate {
    T value;
    std::size_t index;
  };
  if (in.empty()) return 0;
  const auto better = [&before](const candidate& a, const candidate& b) {
    return (b.index < a.index ? !before(a.value, b.value) : before(b.value, a.value)) ? b : a;
  };
  maybe<T> first;
  copy_bytes(&q, {in.data(), sizeof(T)}, {&first, sizeof(T)}, completion::if_host);
  return ferry::parallel_reduce(q, in.size(), candidate{first.value, 0}, better,
                                [in](std::size_t i) { return candidate{in.data()[i], i}; })
      .index;
}

template <range R> auto position(R& r, std::size_t index) {
  if constexpr (std::ranges::contiguous_range<R>)
    return std::ranges::begin(r) + static_cast<std::ptrdiff_t>(index);
  else
    return elements(r).data() + index;
}

} // namespace detail

template <range R, class F> void for_each(queue& q, R&& r, F f) {
  const auto all = detail::writable(r);
  ferry::parallel_for(q, all.size(), [&f, all](std::size_t i) { f(all.data()[i]); });
}

template <range R, class T = detail::element_of<R>> void fill(queue& q, R&& r, const T& value) {
  ferry::for_each(q, r, [value = detail::element_of<R>(value)](auto& element) { element = value; });
}

template <range In, range Out, class F> void transform(queue& q, In&& in, Out&& out, F f) {
  const auto from = detail::readable(in);
  const auto to = detail::at_least(from.size(), detail::writable(out), "transform", "its output");
  ferry::parallel_for(q, from.size(), [&f, from, to](std::size_t i) { to.data()[i] = f(from.data()[i]); });
}

template <range A, range B, range Out, class F> void transform(queue& q, A&& a, B&& b, Out&& out, F f) {
  const auto left = detail::readable(a);
  const auto right = detail::at_least(left.size(), detail::readable(b), "transform", "its second input");
  const auto to = detail::at_least(left.size(), detail::writable(out), "transform", "its output");
  ferry::parallel_for(q, left.size(),
                      [&f, left, right, to](std::size_t i) { to.data()[i] = f(left.data()[i], right.data()[i]); });
}

/// `op` must be associative and commutative. The result repeats bit for bit on one device.
template <range R, class T, class Op, class F> T transform_reduce(queue& q, R&& r, T init, Op op, F f) {
  const auto from = detail::readable(r);
  detail::check_init<T, Op, decltype(f(from[0]))>();
  return ferry::parallel_reduce(q, from.size(), init, op, [&f, from](std::size_t i) { return T(f(from.data()[i])); });
}

template <range R, class T = detail::element_of<R>, class Op = std::plus<>>
T reduce(queue& q, R&& r, T init = {}, Op op = {}) {
  return ferry::transform_reduce(q, r, init, op, std::identity{});
}

template <range R, class Test> std::size_t count_if(queue& q, R&& r, Test test) {
  return ferry::transform_reduce(q, r, std::size_t{0}, std::plus<>{},
                                 [&test](const auto& element) { return static_cast<bool>(test(element)); });
}

/// `op` need only be associative. `out` may be `in`, but must not overlap it otherwise.
template <range In, range Out, class Op = std::plus<>> void inclusive_scan(queue& q, In&& in, Out&& out, Op op = {}) {
  const auto from = detail::readable(in);
  detail::scan<detail::element_of<In>>(
      q, detail::algorithm_plan::of(q), from,
      detail::at_least(from.size(), detail::writable(out), "inclusive_scan", "its output"), detail::inclusive{}, op);
}

template <range In, range Out, class T, class Op = std::plus<>>
void exclusive_scan(queue& q, In&& in, Out&& out, T init, Op op = {}) {
  detail::check_init<T, Op, detail::element_of<In>>();
  const auto from = detail::readable(in);
  detail::scan<T>(q, detail::algorithm_plan::of(q), from,
                  detail::at_least(from.size(), detail::writable(out), "exclusive_scan", "its output"), init, op);
}

/// Keeps the order, and returns the count. Throws if `out` is too short for it. `test` may see an element twice.
template <range In, range Out, class Test> std::size_t copy_if(queue& q, In&& in, Out&& out, Test test) {
  return detail::select(q, detail::algorithm_plan::of(q), detail::readable(in), detail::writable(out), test);
}

/// A radix sort for arithmetic keys under std::less or std::greater, and a merge sort otherwise.
template <range R, class Less = std::less<>> void stable_sort(queue& q, R&& r, Less less = {}) {
  detail::sort(q, detail::algorithm_plan::of(q), detail::writable(r), std::span<detail::no_value>(), less);
}

template <range R, class Less = std::less<>> void sort(queue& q, R&& r, Less less = {}) {
  ferry::stable_sort(q, r, less);
}

/// Stable.
template <range Keys, range Values, class Less = std::less<>>
void sort_by_key(queue& q, Keys&& keys, Values&& values, Less less = {}) {
  const auto own = detail::writable(keys);
  detail::sort(q, detail::algorithm_plan::of(q), own,
               detail::at_least(own.size(), detail::writable(values), "sort_by_key", "its values"), less);
}

// These three return an iterator to the first such element, or the end. The host may only do arithmetic on a buffer's.

template <range R, class Less = std::less<>> auto min_element(queue& q, R&& r, Less less = {}) {
  return detail::position(r, detail::first_extreme(q, detail::readable(r), less));
}

template <range R, class Less = std::less<>> auto max_element(queue& q, R&& r, Less less = {}) {
  return ferry::min_element(q, r, [&less](const auto& a, const auto& b) { return less(b, a); });
}

template <range R, class Test> auto find_if(queue& q, R&& r, Test test) {
  const auto all = detail::readable(r);
  // Growing stretches, so that an early match ends the search early.
  for (std::size_t first = 0, length = std::size_t{1} << 20; first < all.size(); first += length, length *= 4) {
    const auto part = all.subspan(first, std::min(length, all.size() - first));
    const std::size_t found = ferry::parallel_reduce(
        q, part.size(), part.size(), [](std::size_t a, std::size_t b) { return std::min(a, b); },
        [&test, part](std::size_t i) { return test(part.data()[i]) ? i : part.size(); });
    if (found != part.size()) return detail::position(r, first + found);
  }
  return detail::position(r, all.size());
}

/// Sets each of `bins` to the number of elements for which `choose` gives its index. Other indices are not counted.
template <range In, range Bins, class Choose = std::identity>
void histogram(queue& q, In&& in, Bins&& bins, Choose choose = {}) {
  static_assert(std::is_integral_v<detail::element_of<Bins>>, "a histogram's bins must be integers");
  static_assert(std::is_integral_v<std::remove_cvref_t<std::invoke_result_t<Choose&, const detail::element_of<In>&>>>,
                "a histogram needs a function from an element to the index of its bin");
  const auto own = detail::writable(bins);
  const detail::traced_step step(q, "histogram");
  const detail::device_copy counts(q, own, detail::device_copy<detail::element_of<Bins>>::contents::overwritten);
  ferry::fill(q, counts.span(), 0);
  if (const auto from = detail::readable(in); !from.empty()) detail::add_to_histogram(q, from, counts.span(), choose);
  counts.write_back(own.size());
  step.result("bins", own);
}

// With a deduced result, an error inside would not name the user's line.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FERRY_ON_DEFAULT_QUEUE(name)                                                                                   \
  template <range R, class... Rest>                                                                                    \
  auto name(R&& r, Rest&&... rest) -> decltype(ferry::name(default_queue(), r, std::forward<Rest>(rest)...)) {         \
    return ferry::name(default_queue(), r, std::forward<Rest>(rest)...);                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)
FERRY_ON_DEFAULT_QUEUE(for_each)
FERRY_ON_DEFAULT_QUEUE(transform)
FERRY_ON_DEFAULT_QUEUE(transform_reduce)
FERRY_ON_DEFAULT_QUEUE(reduce)
FERRY_ON_DEFAULT_QUEUE(count_if)
FERRY_ON_DEFAULT_QUEUE(inclusive_scan)
FERRY_ON_DEFAULT_QUEUE(exclusive_scan)
FERRY_ON_DEFAULT_QUEUE(copy_if)
FERRY_ON_DEFAULT_QUEUE(stable_sort)
FERRY_ON_DEFAULT_QUEUE(sort)
FERRY_ON_DEFAULT_QUEUE(sort_by_key)
FERRY_ON_DEFAULT_QUEUE(min_element)
FERRY_ON_DEFAULT_QUEUE(max_element)
FERRY_ON_DEFAULT_QUEUE(find_if)
FERRY_ON_DEFAULT_QUEUE(histogram)
#undef FERRY_ON_DEFAULT_QUEUE

template <range R, class T = detail::element_of<R>> void fill(R&& r, const T& value) {
  ferry::fill(default_queue(), r, value);
}

} // namespace ferry
