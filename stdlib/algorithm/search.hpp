// Algorithms whose result is an index.
#pragma once

#include <ferry/reduce.hpp>
#include <ferry/stdlib/algorithm/sequence.hpp>

namespace ferry::detail {

struct lesser_index {
  std::size_t operator()(std::size_t a, std::size_t b) const { return std::min(a, b); }
};
template <> inline constexpr bool is_plain_operator<lesser_index> = true;

/// The first index below `count` for which `holds`; otherwise `count`.
template <class Holds> std::size_t first_index(queue& q, std::size_t count, const Holds& holds) {
  lesser_index lesser;
  // Growing stretches, so that an early match ends the search early.
  for (std::size_t first = 0, length = std::size_t{1} << 20; first < count; first += length, length *= 4) {
    const auto index_if_match = [=](std::size_t i) { return holds(first + i) ? first + i : count; };
    const auto found = fold<std::size_t>(q, std::min(length, count - first), no_init{}, lesser, index_if_match);
    if (found != count) return found;
  }
  return count;
}

template <class Holds> std::size_t count_indices(queue& q, std::size_t count, const Holds& holds) {
  std::plus<> plus;
  const auto one_if_match = [holds](std::size_t i) -> std::size_t { return holds(i) ? 1 : 0; };
  return count == 0 ? 0 : fold<std::size_t>(q, count, std::size_t{0}, plus, one_if_match);
}

enum class among_equals : unsigned char { first, last };

/// Whether the second of two elements, each with its index, is to be chosen.
template <among_equals Which, class Before> struct second_wins {
  Before before;

  bool operator()(auto&& a, std::size_t a_index, auto&& b, std::size_t b_index) const {
    const bool wins_ties = (b_index < a_index) == (Which == among_equals::first);
    return wins_ties ? !before(a, b) : before(b, a);
  }
};

/// The index of an element that no other comes before. There is at least one element.
template <among_equals Which, class In, class Before>
std::size_t extreme_index_in_place(queue& q, In in, const Before& before) {
  const auto better = [wins = second_wins<Which, Before>{before}, in](std::size_t a, std::size_t b) {
    return wins(*at(in, a), a, *at(in, b), b) ? b : a;
  };
  return fold<std::size_t>(q, in.size(), no_init{}, better, [](std::size_t i) { return i; });
}

/// The same, and faster, but `before` may be given copies. 0 if there are no elements.
template <among_equals Which, class In, class Before> std::size_t extreme_index(queue& q, In in, const Before& before) {
  if (in.size() == 0) return 0;
  if constexpr (portable<value_of<In>>) {
    struct candidate {
      value_of<In> value;
      std::size_t index;
    };
    const auto better = [wins = second_wins<Which, Before>{before}](const candidate& a, const candidate& b) {
      return wins(a.value, a.index, b.value, b.index) ? b : a;
    };
    const auto own = [in](std::size_t i) { return candidate{*at(in, i), i}; };
    return fold<candidate>(q, in.size(), no_init{}, better, own).index;
  } else {
    return extreme_index_in_place<Which>(q, in, before);
  }
}

/// For use in a kernel. The first index from `low` to `high` for which `is_before` does not hold; it holds for none
/// after that.
template <class Index, class IsBefore> Index bisect(Index low, Index high, const IsBefore& is_before) {
  while (low < high) {
    const Index middle = low + (high - low) / 2;
    if (is_before(middle))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

} // namespace ferry::detail
