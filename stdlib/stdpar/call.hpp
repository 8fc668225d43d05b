// One standard call: a call of one of the standard's algorithms with a parallel policy. The runtime says where it runs.
#pragma once

#include <ferry/runtime/api/standard_api.hpp>
#include <ferry/stdlib/algorithm/sequence.hpp>
#include <ferry/stdlib/stdpar/tagged.hpp>

#include <optional>

namespace ferry::detail {

/// The compiler replaces each call by the address of the call's image. `run` is null if there is a `refusal`.
extern "C" [[gnu::error("Ferry's compiler plugin did not run. Compile with Clang and the flags of ferry-stdpar")]]
const call_image* ferry_describe_call(open_queue& (*run)(void*, device_state&), const char* refusal) noexcept;

namespace standard {

/// Views' iterators meet only the concept, and older counting iterators only have the tag.
template <class T>
concept is_sequential = !std::is_const_v<T> && iterator<T> && !has_random_access_tag<T> && !lacks_tag<T>;

template <class It> std::size_t count_between(It first, It last) { return static_cast<std::size_t>(last - first); }

template <class It> It after(It first, std::size_t count) {
  return first + static_cast<std::iter_difference_t<It>>(count);
}

// Each of these tells from a call's first arguments how many elements it has.

struct one_range {
  static constexpr unsigned passes = 1;
  static std::size_t elements(auto first, auto last, auto&&...) { return standard::count_between(first, last); }
};
struct counted {
  static constexpr unsigned passes = 1;
  static std::size_t elements(auto, auto count, auto&&...) { return count > 0 ? static_cast<std::size_t>(count) : 0; }
};
struct with_middle {
  static constexpr unsigned passes = 1;
  static std::size_t elements(auto first, auto, auto last, auto&&...) { return standard::count_between(first, last); }
};
struct two_ranges {
  static constexpr unsigned passes = 1;
  static std::size_t elements(auto first, auto last, auto other_first, auto other_last, auto&&...) {
    return standard::count_between(first, last) + standard::count_between(other_first, other_last);
  }
};
template <class Shape> struct sorting : Shape {
  static constexpr unsigned passes = 32;
};
using sorting_one_range = sorting<one_range>;
using sorting_with_middle = sorting<with_middle>;

/// Binds an algorithm to its arguments, for the runtime to call.
template <class Result, class Parallel> struct bound_call {
  struct nothing {};

  Parallel parallel;
  std::optional<std::conditional_t<std::is_void_v<Result>, nothing, Result>> result{};

  static open_queue& run(void* context, device_state& device) {
    bound_call& self = *static_cast<bound_call*>(context);
    queue& q = default_queue_of(device);
    if constexpr (std::is_void_v<Result>)
      self.parallel(q);
    else
      self.result.emplace(self.parallel(q));
    return access::state(q);
  }
};

#ifdef __cpp_exceptions
inline constexpr bool can_unwind = true;
#else
inline constexpr bool can_unwind = false;
#endif

/// `parallel` takes a queue and the arguments, and `serial` takes the arguments.
template <class Result, class Shape, class Parallel, class Serial, class... Arguments>
Result call(const char* name, call_site site, Parallel parallel, Serial serial, Arguments&... arguments) {
  // An exception that leaves the user's code ends the process, as the standard asks.
  const auto run_serially = [&]() noexcept { return static_cast<Result>(serial(standard::for_serial(arguments)...)); };
  if (ferry_device_on_device()) return run_serially();

  const byte_range bytes[] = {
      {static_cast<const void*>(const_cast<std::remove_cv_t<Arguments>*>(std::addressof(arguments))),
       sizeof(Arguments)}...};
  standard_call request{name,       site,    nullptr, 0, Shape::passes, {+bytes, sizeof...(arguments)},
                        can_unwind, nullptr, nullptr};
  if constexpr ((is_sequential<Arguments> || ...)) {
    request.image = ferry_describe_call(nullptr, "it has an iterator without random access");
  } else if constexpr ((has_bit_references<Arguments> || ...)) {
    request.image = ferry_describe_call(nullptr, "it can write the bits of a std::vector<bool>, which share words");
  } else if constexpr (!std::is_invocable_v<Parallel, queue&, Arguments&...>) {
    request.image = ferry_describe_call(
        nullptr, "its sums are not trivially copyable, or its function cannot take each pair of its elements or sums");
  } else {
    request.elements = Shape::elements(arguments...);
    if (request.elements == 0) return run_serially();
    const auto on_queue = [&](queue& q) { return parallel(q, arguments...); };
    using bound_type = bound_call<Result, decltype(on_queue)>;
    bound_type bound{on_queue};
    request.image = ferry_describe_call(&bound_type::run, nullptr);
    request.run = &bound_type::run;
    request.context = &bound;
    if (!run_standard_call(request)) return run_serially();
    if constexpr (std::is_void_v<Result>)
      return;
    else
      return std::move(*bound.result);
  }
  // It only leaves a trace, or refuses.
  run_standard_call(request);
  return run_serially();
}

} // namespace standard
} // namespace ferry::detail
