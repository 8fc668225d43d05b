// What the operations on sorted sets share. The k-th of some equal elements in one sequence has a partner if the other
// has at least k of them.
#pragma once

#include <ferry/stdlib/algorithm/search.hpp>
#include <ferry/stdlib/algorithm/select.hpp>

namespace ferry::detail {

enum class partner : unsigned char { present, absent };

/// For use in a kernel: how many elements before the one at `i` are equal to it.
template <class A, class Less> std::size_t equals_before(const A& a, std::size_t i, Less& less) {
  const auto is_less = [&](std::size_t earlier) { return static_cast<bool>(less(*at(a, earlier), *at(a, i))); };
  std::size_t reach = 1;
  while (reach <= i && !is_less(i - reach)) reach *= 2;
  return i - bisect<std::size_t>(reach <= i ? i - reach + 1 : 0, i - reach / 2, is_less);
}

/// Flags each element of `a` whose partner in `b` is as `wanted`.
template <class A, class B, class Less>
scratch<std::uint8_t> flag_by_partner(queue& q, A a, B b, partner wanted, Less& less) {
  const scratch<std::uint8_t> flags(q, a.size());
  // Where in `b` the first of each block of `a` belongs. That leaves the others a short search.
  static constexpr std::size_t block = 64;
  const scratch<std::size_t> memory(q, (a.size() + block - 1) / block + 1);
  const auto place_in_b = [&less, a, b](std::size_t i, std::size_t low, std::size_t high) {
    return bisect(low, high, [&](std::size_t j) { return static_cast<bool>(less(*at(b, j), *at(a, i))); });
  };
  const std::span bounds = memory.span();
  detail::for_indices(q, bounds.size(), [=](std::size_t k) {
    bounds[k] = k * block < a.size() ? place_in_b(k * block, 0, b.size()) : b.size();
  });
  detail::for_indices(q, a.size(), [=, &less, flags = flags.span()](std::size_t i) {
    const std::size_t j = place_in_b(i, bounds[i / block], bounds[i / block + 1]) + equals_before(a, i, less);
    const bool has_partner = j < b.size() && !less(*at(a, i), *at(b, j));
    flags.data()[i] = has_partner == (wanted == partner::present);
  });
  return flags;
}

/// Copies the elements of `a` whose partner in `b` is as `wanted`, and returns their number.
template <class A, class B, class Out, class Less>
std::size_t select_by_partner(queue& q, const algorithm_plan& plan, A a, B b, Out out, partner wanted, Less& less) {
  const scratch flags = flag_by_partner(q, a, b, wanted, less);
  return select(q, plan, a, out, flagged{flags.span()});
}

/// The elements of one sequence that have no partner in another.
template <class A> class unpartnered {
public:
  template <class B, class Less>
  unpartnered(queue& q, const algorithm_plan& plan, A a, B b, Less& less) : all_(a), items_(q, a.size()) {
    const scratch flags = flag_by_partner(q, a, b, partner::absent, less);
    if constexpr (has_copies)
      count_ = select(q, plan, a, items_.span(), flagged{flags.span()});
    else
      count_ = select(q, plan, indices(a.size()), items_.span(), flagged{flags.span()});
  }

  auto elements() const {
    const std::span items = items_.span().first(count_);
    if constexpr (has_copies)
      return items;
    else
      return generated(count_, [all = all_, items](std::size_t i) -> decltype(auto) { return *at(all, items[i]); });
  }

private:
  static constexpr bool has_copies = portable<value_of<A>>;

  A all_;
  scratch<std::conditional_t<has_copies, value_of<A>, std::size_t>> items_;
  std::size_t count_ = 0;
};

} // namespace ferry::detail
