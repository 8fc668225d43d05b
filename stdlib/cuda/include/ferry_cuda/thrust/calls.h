// Thrust's algorithms as programs call them: with a policy, or with one chosen by their iterators.
#pragma once

#include <ferry_cuda/thrust/merging.h>

namespace thrust {
namespace detail {

template <class T, class = void> constexpr bool is_iterator = false;
template <class T>
constexpr bool is_iterator<T, decltype(void(typename iterator_traits<T>::iterator_category()))> =
    !std::is_function<typename std::remove_pointer<T>::type>::value;
template <class T> constexpr place place_of_argument = is_iterator<T> ? place_of<T> : place::anywhere;

template <class... Arguments> constexpr bool runs_on_host() {
  return ((place_of_argument<Arguments> == place::host) || ...) &&
         !((place_of_argument<Arguments> == place::device) || ...);
}
template <class... Arguments>
using policy_for = typename std::conditional<runs_on_host<Arguments...>(), host_policy, device_policy>::type;
template <class T> using if_policy = typename std::enable_if<std::is_base_of<policy, T>::value, int>::type;
template <class T> using if_iterator = typename std::enable_if<is_iterator<T>, long>::type;

/// An element of the device's stands for its value.
template <class T> FERRY_THRUST T plain(T argument) { return argument; }
template <class T> FERRY_THRUST auto plain(device_reference<T> element) {
  return typename device_reference<T>::value_type(element);
}

/// A call has done its work when it returns, which the host can tell if that is in managed memory.
template <class P> struct call_scope {};
template <> struct call_scope<device_policy> {
  ~call_scope() noexcept(false) {
    if (!std::uncaught_exception()) check(cudaStreamSynchronize(nullptr));
  }
};

} // namespace detail

#define FERRY_THRUST_WITH_POLICY(name)                                                                                 \
  template <class P, class... Rest, detail::if_policy<P> = 0> FERRY_THRUST auto name(P policy, Rest... rest) {         \
    [[maybe_unused]] const detail::call_scope<P> scope{};                                                              \
    return detail::algorithms::name(policy, detail::plain(rest)...);                                                   \
  }
#define FERRY_THRUST_ALGORITHM(name)                                                                                   \
  FERRY_THRUST_WITH_POLICY(name)                                                                                       \
  template <class It, class... Rest, detail::if_iterator<It> = 0> FERRY_THRUST auto name(It first, Rest... rest) {     \
    return thrust::name(detail::policy_for<It, Rest...>{}, first, rest...);                                            \
  }
FERRY_THRUST_ALGORITHM(for_each)
FERRY_THRUST_ALGORITHM(for_each_n)
FERRY_THRUST_ALGORITHM(transform)
FERRY_THRUST_ALGORITHM(transform_if)
FERRY_THRUST_ALGORITHM(tabulate)
FERRY_THRUST_ALGORITHM(fill)
FERRY_THRUST_ALGORITHM(fill_n)
FERRY_THRUST_ALGORITHM(generate)
FERRY_THRUST_ALGORITHM(generate_n)
FERRY_THRUST_ALGORITHM(sequence)
FERRY_THRUST_ALGORITHM(replace)
FERRY_THRUST_ALGORITHM(replace_if)
FERRY_THRUST_ALGORITHM(gather)
FERRY_THRUST_ALGORITHM(gather_if)
FERRY_THRUST_ALGORITHM(scatter)
FERRY_THRUST_ALGORITHM(scatter_if)
FERRY_THRUST_ALGORITHM(swap_ranges)
FERRY_THRUST_ALGORITHM(reverse)
FERRY_THRUST_ALGORITHM(reverse_copy)
FERRY_THRUST_ALGORITHM(adjacent_difference)
FERRY_THRUST_ALGORITHM(transform_reduce)
FERRY_THRUST_ALGORITHM(reduce)
FERRY_THRUST_ALGORITHM(inner_product)
FERRY_THRUST_ALGORITHM(count)
FERRY_THRUST_ALGORITHM(count_if)
FERRY_THRUST_ALGORITHM(find)
FERRY_THRUST_ALGORITHM(find_if)
FERRY_THRUST_ALGORITHM(find_if_not)
FERRY_THRUST_ALGORITHM(any_of)
FERRY_THRUST_ALGORITHM(none_of)
FERRY_THRUST_ALGORITHM(all_of)
FERRY_THRUST_ALGORITHM(mismatch)
FERRY_THRUST_ALGORITHM(equal)
FERRY_THRUST_ALGORITHM(is_sorted)
FERRY_THRUST_ALGORITHM(is_sorted_until)
FERRY_THRUST_ALGORITHM(min_element)
FERRY_THRUST_ALGORITHM(max_element)
FERRY_THRUST_ALGORITHM(minmax_element)
FERRY_THRUST_ALGORITHM(inclusive_scan)
FERRY_THRUST_ALGORITHM(exclusive_scan)
FERRY_THRUST_ALGORITHM(transform_inclusive_scan)
FERRY_THRUST_ALGORITHM(transform_exclusive_scan)
FERRY_THRUST_ALGORITHM(inclusive_scan_by_key)
FERRY_THRUST_ALGORITHM(exclusive_scan_by_key)
FERRY_THRUST_ALGORITHM(reduce_by_key)
FERRY_THRUST_ALGORITHM(copy_if)
FERRY_THRUST_ALGORITHM(remove)
FERRY_THRUST_ALGORITHM(remove_if)
FERRY_THRUST_ALGORITHM(remove_copy)
FERRY_THRUST_ALGORITHM(remove_copy_if)
FERRY_THRUST_ALGORITHM(unique)
FERRY_THRUST_ALGORITHM(unique_copy)
FERRY_THRUST_ALGORITHM(unique_by_key)
FERRY_THRUST_ALGORITHM(unique_by_key_copy)
FERRY_THRUST_ALGORITHM(partition)
FERRY_THRUST_ALGORITHM(stable_partition)
FERRY_THRUST_ALGORITHM(partition_copy)
FERRY_THRUST_ALGORITHM(partition_point)
FERRY_THRUST_ALGORITHM(is_partitioned)
FERRY_THRUST_ALGORITHM(sort)
FERRY_THRUST_ALGORITHM(stable_sort)
FERRY_THRUST_ALGORITHM(sort_by_key)
FERRY_THRUST_ALGORITHM(stable_sort_by_key)
FERRY_THRUST_ALGORITHM(lower_bound)
FERRY_THRUST_ALGORITHM(upper_bound)
FERRY_THRUST_ALGORITHM(binary_search)
FERRY_THRUST_ALGORITHM(equal_range)
FERRY_THRUST_ALGORITHM(merge)
FERRY_THRUST_ALGORITHM(merge_by_key)
FERRY_THRUST_ALGORITHM(set_intersection)
FERRY_THRUST_ALGORITHM(set_difference)
FERRY_THRUST_ALGORITHM(set_union)
FERRY_THRUST_ALGORITHM(set_symmetric_difference)
FERRY_THRUST_WITH_POLICY(copy)
FERRY_THRUST_WITH_POLICY(copy_n)
#undef FERRY_THRUST_WITH_POLICY
#undef FERRY_THRUST_ALGORITHM

/// Only a copy may have one range on each side, and the host's may be of any kind.
template <class In, class Out> Out copy(In first, In last, Out result) {
  using detail::place;
  using T = detail::value_of<In>;
  constexpr place from = detail::place_of<In>, to = detail::place_of<Out>;
  if constexpr (from != place::device && to != place::device) {
    for (; first != last; ++first, ++result) *result = *first;
    return result;
  } else if constexpr ((from != place::host && to != place::host) ||
                       (std::is_convertible<detail::raw_t<In>, const T*>::value &&
                        std::is_same<detail::raw_t<Out>, T*>::value)) {
    return detail::algorithms::copy(device, first, last, result);
  } else if constexpr (from == place::host) {
    using U = detail::value_of<Out>;
    const detail::host_policy::temporary<U> converted(std::distance(first, last));
    const size_t count = thrust::copy(first, last, converted.data()) - converted.data();
    const detail::algorithms::snapshot<detail::device_policy, U*> sent(converted.data(), converted.data() + count);
    return detail::algorithms::copy(device, sent.data(), sent.end, result);
  } else {
    const detail::algorithms::snapshot<detail::device_policy, In> gathered(first, last);
    const detail::host_policy::temporary<T> received(last - first);
    return thrust::copy(received.data(),
                        detail::algorithms::copy(device, gathered.data(), gathered.end, received.data()), result);
  }
}
template <class In, class Size, class Out, detail::if_iterator<In> = 0> Out copy_n(In first, Size count, Out result) {
  return thrust::copy(first, std::next(first, count), result);
}

} // namespace thrust
