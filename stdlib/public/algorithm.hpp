// Parallel algorithms over host ranges and buffers alike. Each takes an optional `queue&` first.
// One that uses a host range or gives a result returns when it is done; the others may return earlier.
#pragma once

#include <ferry/ferry.hpp>
#include <ferry/stdlib/algorithm/histogram.hpp>
#include <ferry/stdlib/algorithm/rearrange.hpp>
#include <ferry/stdlib/algorithm/scan.hpp>

namespace ferry {

namespace detail {
/// A function, for the same reason as `is_standard_range`.
template <class R> constexpr bool has_random_access() {
  return std::ranges::random_access_range<R> && std::ranges::sized_range<R>;
}
} // namespace detail

/// What the algorithms take: a `range`, or any other sized range with random access, such as a deque or a view.
template <class R>
concept indexed_range = range<R> || detail::has_random_access<R>();

namespace detail {

/// The range as a sequence.
template <indexed_range R> auto writable(R& r) {
  if constexpr (range<R>) {
    const auto all = elements(r);
    return std::span(all.data(), all.size());
  } else {
    return viewed<R>{r, static_cast<std::size_t>(std::ranges::size(r))};
  }
}
template <indexed_range R> using value_in = value_of<decltype(writable(std::declval<R&>()))>;

template <indexed_range R> auto readable(R& r) {
  if constexpr (range<R>)
    return std::span<const value_in<R>>(writable(r));
  else
    return writable(r);
}

/// The first `size` elements; throws if there are fewer.
template <class Sequence> Sequence at_least(std::size_t size, Sequence all, const char* algorithm, const char* role) {
  if (all.size() < size) throw_short_range(algorithm, role, all.size(), size);
  if constexpr (is_span<Sequence>)
    return all.first(size);
  else
    return {all.range, size};
}

/// For a range that items write. Those of a `std::vector<bool>` would write each other's bits.
template <indexed_range R> auto output(R& r) {
  static_assert(!has_bit_references<decltype(writable(r).data())>,
                "items cannot write the bits of a std::vector<bool> at once; use a vector of char");
  return writable(r);
}

#ifdef FERRY_MANAGED
template <class> inline constexpr bool has_whole_heap = true;
#else
template <class> inline constexpr bool has_whole_heap = false;
#endif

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

template <indexed_range R> auto position(R& r, std::size_t index) {
  if constexpr (!range<R> || std::ranges::contiguous_range<R>)
    return std::ranges::begin(r) + static_cast<std::ranges::range_difference_t<R>>(index);
  else
    return elements(r).data() + index;
}

} // namespace detail

template <indexed_range R, class F> void for_each(queue& q, R&& r, F f) {
  const auto all = detail::writable(r);
  ferry::parallel_for(q, all.size(), [&f, all](std::size_t i) { f(*detail::at(all, i)); });
}

template <indexed_range R, class T = detail::value_in<R>> void fill(queue& q, R&& r, const T& value) {
  const auto all = detail::output(r);
  ferry::parallel_for(q, all.size(),
                      [all, value = detail::value_in<R>(value)](std::size_t i) { *detail::at(all, i) = value; });
}

template <indexed_range In, indexed_range Out, class F> void transform(queue& q, In&& in, Out&& out, F f) {
  const auto from = detail::readable(in);
  const auto to = detail::at_least(from.size(), detail::output(out), "transform", "its output");
  ferry::parallel_for(q, from.size(), [&f, from, to](std::size_t i) { *detail::at(to, i) = f(*detail::at(from, i)); });
}

template <indexed_range A, indexed_range B, indexed_range Out, class F>
void transform(queue& q, A&& a, B&& b, Out&& out, F f) {
  const auto left = detail::readable(a);
  const auto right = detail::at_least(left.size(), detail::readable(b), "transform", "its second input");
  const auto to = detail::at_least(left.size(), detail::output(out), "transform", "its output");
  ferry::parallel_for(q, left.size(), [&f, left, right, to](std::size_t i) {
    *detail::at(to, i) = f(*detail::at(left, i), *detail::at(right, i));
  });
}

/// `op` must be associative and commutative. The result repeats bit for bit on one device.
template <indexed_range R, class T, class Op, class F> T transform_reduce(queue& q, R&& r, T init, Op op, F f) {
  const auto from = detail::readable(r);
  detail::check_init<T, Op, decltype(f(*from.data()))>();
  return ferry::parallel_reduce(q, from.size(), init, op,
                                [&f, from](std::size_t i) { return T(f(*detail::at(from, i))); });
}

template <indexed_range R, class T = detail::value_in<R>, class Op = std::plus<>>
T reduce(queue& q, R&& r, T init = {}, Op op = {}) {
  return ferry::transform_reduce(q, r, init, op, std::identity{});
}

template <indexed_range R, class Test> std::size_t count_if(queue& q, R&& r, Test test) {
  return ferry::transform_reduce(q, r, std::size_t{0}, std::plus<>{},
                                 [&test](const auto& element) { return static_cast<bool>(test(element)); });
}

/// `op` need only be associative. `out` may be `in`, but must not overlap it otherwise.
template <indexed_range In, indexed_range Out, class Op = std::plus<>>
void inclusive_scan(queue& q, In&& in, Out&& out, Op op = {}) {
  const auto from = detail::readable(in);
  detail::scan<detail::value_in<In>>(q, detail::algorithm_plan::of(q), from,
                                     detail::at_least(from.size(), detail::output(out), "inclusive_scan", "its output"),
                                     detail::inclusive{}, op);
}

template <indexed_range In, indexed_range Out, class T, class Op = std::plus<>>
void exclusive_scan(queue& q, In&& in, Out&& out, T init, Op op = {}) {
  detail::check_init<T, Op, detail::value_in<In>>();
  const auto from = detail::readable(in);
  detail::scan<T>(q, detail::algorithm_plan::of(q), from,
                  detail::at_least(from.size(), detail::output(out), "exclusive_scan", "its output"), init, op);
}

/// Keeps the order, and returns the count. Throws if `out` is too short for it. `test` may see an element twice.
template <indexed_range In, indexed_range Out, class Test>
std::size_t copy_if(queue& q, In&& in, Out&& out, Test test) {
  return detail::copy_matches(q, detail::algorithm_plan::of(q), detail::readable(in), detail::output(out), test);
}

/// A radix sort for arithmetic keys under std::less or std::greater, and a merge sort otherwise.
template <indexed_range R, class Less = std::less<>> void stable_sort(queue& q, R&& r, Less less = {}) {
  static_assert(!std::is_const_v<std::remove_reference_t<decltype(*detail::writable(r).data())>>,
                "a range that is sorted must be writable");
  static_assert(detail::plain<detail::value_in<R>> || detail::has_whole_heap<R>,
                "the elements of a sort must be trivially copyable, unless it is built with the package ferry-managed; "
                "sort indices or pointers to them");
  if constexpr (detail::plain<detail::value_in<R>> || detail::has_whole_heap<R>)
    detail::sort_sequence(q, detail::output(r), less);
}

template <indexed_range R, class Less = std::less<>> void sort(queue& q, R&& r, Less less = {}) {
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

template <indexed_range R, class Less = std::less<>> auto min_element(queue& q, R&& r, Less less = {}) {
  const auto before = [&less](const auto& a, const auto& b) { return static_cast<bool>(less(a, b)); };
  return detail::position(r, detail::extreme_index<detail::among_equals::first>(q, detail::readable(r), before));
}

template <indexed_range R, class Less = std::less<>> auto max_element(queue& q, R&& r, Less less = {}) {
  return ferry::min_element(q, r, [&less](const auto& a, const auto& b) { return less(b, a); });
}

template <indexed_range R, class Test> auto find_if(queue& q, R&& r, Test test) {
  const auto all = detail::readable(r);
  const auto matches = [&test, all](std::size_t i) { return static_cast<bool>(test(*detail::at(all, i))); };
  return detail::position(r, detail::first_index(q, all.size(), matches));
}

/// Sets each of `bins` to the number of elements for which `choose` gives its index. Other indices are not counted.
template <indexed_range In, range Bins, class Choose = std::identity>
void histogram(queue& q, In&& in, Bins&& bins, Choose choose = {}) {
  static_assert(std::is_integral_v<detail::element_of<Bins>>, "a histogram's bins must be integers");
  static_assert(std::is_integral_v<std::remove_cvref_t<std::invoke_result_t<Choose&, const detail::value_in<In>&>>>,
                "a histogram needs a function from an element to the index of its bin");
  const auto own = detail::writable(bins);
  const detail::traced_step step(q, "histogram");
  const detail::device_copy counts(q, own, detail::contents::overwritten);
  ferry::fill(q, counts.elements(), 0);
  if (const auto from = detail::readable(in); from.size() != 0)
    detail::add_to_histogram(q, from, counts.elements(), choose);
  counts.write_back(own.size());
  step.result("bins", own);
}

// With a deduced result, an error inside would not name the user's line.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FERRY_ON_DEFAULT_QUEUE(name)                                                                                   \
  template <indexed_range R, class... Rest>                                                                            \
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

template <indexed_range R, class T = detail::value_in<R>> void fill(R&& r, const T& value) {
  ferry::fill(default_queue(), r, value);
}

} // namespace ferry
