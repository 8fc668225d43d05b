#pragma once

#include <ferry/copy.hpp>
#include <ferry/detail/step.hpp>
#include <ferry/group.hpp>

#include <functional>

namespace ferry {

namespace detail {

/// Like `group::reduce` over `count` indices from `first`, but with no initial value. `count` is at least 1.
template <class T, class Op, class At> T fold_span(std::size_t first, std::size_t count, Op& op, At& at) {
  ferry_device_inner_begin(count);
  const std::size_t me = ferry_device_local_id(0);
  maybe<T> sum;
  if (me < count) sum.set(at(first + me));
  // Every device needs many loads in flight.
  const auto add_four = [&](std::size_t i, std::size_t gap) {
    const T a = at(i), b = at(i + gap), c = at(i + 2 * gap), d = at(i + 3 * gap);
    sum.set(op(sum.value, T(op(T(op(a, b)), T(op(c, d))))));
  };
  std::size_t turn = 1;
  if (ferry_device_single_item()) {
    // A CPU core fetches a quarter more from four distant streams than from one.
    const std::size_t quarter = (count - 1) / 4;
    for (std::size_t k = 1; k <= quarter; ++k) add_four(first + k, quarter);
    turn += 4 * quarter;
  } else {
    const std::size_t items = ferry_device_local_size(0);
    for (; turn + 4 <= count / items; turn += 4) add_four(first + turn * items + me, items);
  }
  take_turns(count, turn, [&](std::size_t i, std::size_t) { sum.set(op(sum.value, at(first + i))); });
  if (!ferry_device_single_item())
    sum.set(fold_items(sum, static_cast<unsigned>(std::min<std::size_t>(count, ferry_device_local_size(0))), op));
  ferry_device_inner_end();
  return sum.value;
}

/// Work cut into one contiguous part for each group, none of them empty.
struct partition {
  static constexpr std::size_t limit = 4608;
  std::size_t total, length, parts;
  options settings;

  partition(const queue& q, std::size_t total, const options& given) : total(total), settings(given) {
    const device on = q.device();
    // A GPU wants a few waves of groups that read whole cache lines; a CPU, long runs for one item at a time.
    const std::size_t most_parts = std::min(on.limits().compute_units * (on.is_gpu() ? 32 : 8), limit),
                      step = on.is_gpu() ? 256 : 1;
    length = ((total - 1) / most_parts / step + 1) * step;
    parts = (total - 1) / length + 1;
    if (!on.is_gpu() && settings.group_size.x == 0) settings.group_size = 1;
  }
};

/// Stands for the initial value of a reduction or a scan that has none.
struct no_init {};

/// All reductions with the same types and operator share its kernel.
template <class T, class Init, class Op>
void fold_partial_sums(queue& q, const options& settings, const Init& init, Op& op, std::span<maybe<T>> partial,
                       std::span<maybe<T>> answer) {
  ferry::parallel_groups(q, 1, settings, [=, &op](group<1>) {
    auto at = [&](std::size_t i) { return partial[i].value; };
    T sum = fold_span<T>(0, partial.size(), op, at);
    if constexpr (std::is_same_v<Init, no_init>)
      answer[0].set(sum);
    else
      answer[0].set(op(init, std::move(sum)));
  });
}

/// Such an operator reaches no memory, and gives the same on the host as on a device.
template <class Op> inline constexpr bool is_plain_operator = false;
template <class T> inline constexpr bool is_plain_operator<std::plus<T>> = std::is_void_v<T> || std::is_arithmetic_v<T>;

/// The host does the last step, which saves a launch.
template <class T, class Init, class Op>
T fold_on_host(queue& q, const Init& init, Op& op, std::span<const maybe<T>> partial) {
  T sums[partition::limit];
  copy_bytes(&q, {partial.data(), partial.size_bytes()}, {sums, sizeof sums}, completion::if_host);
  for (std::size_t count = partial.size(); count > 1; count -= count / 2)
    for (std::size_t i = 0; i < count / 2; ++i) sums[i] = static_cast<T>(op(sums[i], sums[count - count / 2 + i]));
  if constexpr (std::is_same_v<Init, no_init>)
    return sums[0];
  else
    return static_cast<T>(op(init, sums[0]));
}

/// Combines `init` and `at(i)` for each `i` below `total`, which is at least 1.
template <class T, class Init, class Op, class At>
T fold(queue& q, std::size_t total, const Init& init, Op& op, const At& at, const options& settings = {}) {
  const traced_step step(q, "reduction");
  const partition work(q, total, settings);
  const scratch<maybe<T>> memory(q, work.parts + 1);
  const std::span<maybe<T>> partial(memory.data(), work.parts), answer(memory.data() + work.parts, 1);
  ferry::parallel_groups(q, work.parts, work.settings, [at, &op, partial, total, length = work.length](group<1> g) {
    const std::size_t first = g.group_id() * length;
    partial[g.group_id()].set(fold_span<T>(first, std::min(length, total - first), op, at));
  });
  maybe<T> value;
  if constexpr (std::is_arithmetic_v<T> && is_plain_operator<std::remove_const_t<Op>>) {
    value.set(fold_on_host<T>(q, init, op, partial));
  } else {
    fold_partial_sums(q, work.settings, init, op, partial, answer);
    copy_bytes(&q, {answer.data(), sizeof value}, {&value, sizeof value}, completion::if_host);
  }
  step.result("result", std::span(&value.value, 1));
  return value.value;
}

} // namespace detail

/// Combines `init` and `body`'s result for each index of `size`, and waits for the answer. `op` must be associative
/// and commutative. The order is fixed for a given device, size and options, so the result is the same bit for bit.
template <launch_size Size, class T, class Op, class Body>
T parallel_reduce(queue& q, Size size, T init, Op&& op, const options& settings, Body&& body) {
  constexpr std::size_t dimensions = detail::dimensions<Size>;
  const extent shape(size);
  using result = decltype(detail::call_at<dimensions>(body, 0, 0, 0));
  static_assert(!std::is_integral_v<T> || !std::is_floating_point_v<std::remove_cvref_t<result>>,
                "an integer 'init' would truncate the floating-point results; write it as 0.0 or 0.f");
  std::size_t total = 0;
  if (__builtin_mul_overflow(shape.z, shape.y, &total) || __builtin_mul_overflow(total, shape.x, &total))
    detail::throw_error("a reduction has more than 2^64 elements");
  if (total == 0) return init;
  const auto at = [&body, shape](std::size_t i) { return T(detail::call_inner(body, shape, i, 0)); };
  return detail::fold<T>(q, total, init, op, at, settings);
}
template <launch_size Size, class T, class Op, class Body>
T parallel_reduce(queue& q, Size size, T init, Op&& op, Body&& body) {
  return ferry::parallel_reduce(q, size, init, op, options{}, body);
}
template <launch_size Size, class T, class Op, class Body>
T parallel_reduce(Size size, T init, Op&& op, const options& settings, Body&& body) {
  return ferry::parallel_reduce(default_queue(), size, init, op, settings, body);
}
template <launch_size Size, class T, class Op, class Body> T parallel_reduce(Size size, T init, Op&& op, Body&& body) {
  return ferry::parallel_reduce(default_queue(), size, init, op, options{}, body);
}

} // namespace ferry
