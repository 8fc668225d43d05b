// What the operations on sorted sets share. The k-th of some equal elements in one sequence has a partner if the other
// has at least k of them.
#pragma once

#include <ferry/stdlib/algorithm/merge.hpp>
#include <ferry/stdlib/algorithm/select.hpp>

namespace ferry::detail {

enum class partner : unsigned char { present, absent };

/// For use in a kernel: how many elements before the one at `i` are equal to it.
template <class A, class Index, class Less> Index equals_before(const A& a, Index i, Less& less) {
  const auto is_less = [&](Index earlier) { return static_cast<bool>(less(*at(a, earlier), *at(a, i))); };
  Index reach = 1;
  while (reach <= i && !is_less(i - reach)) reach *= 2;
  return i - bisect<Index>(reach <= i ? i - reach + 1 : 0, i - reach / 2, is_less);
}

/// Takes `Run` steps of a merge from `i` and `j`, in which an element of `a` comes just before those of `b` that are
/// equal to it. So many of `a` before the one at `i` are equal to that.
template <unsigned Run, class T, class B, class Less, class Report>
void flag_run(const merge_tile<T>& tile, unsigned i, unsigned j, std::size_t equals, const B& b, Less& less,
              const Report& report) {
  T own = tile.elements[i];
  FERRY_DETAIL_UNROLL
  for (unsigned k = 0; k < Run; ++k) {
    if (j < tile.size && less(tile.elements[j], own)) {
      ++j;
      continue;
    }
    if (equals < tile.size - j) {
      report(i, !less(own, tile.elements[j + static_cast<unsigned>(equals)]));
    } else {
      const std::size_t in_b = tile.b_start + (j - tile.a_size) + equals;
      report(i, in_b < b.size() && !less(own, *at(b, in_b)));
    }
    if (++i == tile.a_size) return;
    T next = tile.elements[i];
    equals = less(own, next) ? 0 : equals + 1;
    own = next;
  }
}

template <class A, class B, class Less, class T = value_of<A>, unsigned Run = merge_run_length<T>>
void flag_in_tiles(queue& q, A a, B b, partner wanted, Less& less, std::span<std::uint8_t> flags) {
  for_merge_tiles<Run>(q, a, b, less, [=, &less](const item<1>& it, const merge_tile<T>& tile) {
    std::uint8_t* own_flags = group_array<std::uint8_t, tile_items * Run>();
    const auto me = static_cast<unsigned>(it.local_id());
    const unsigned first = std::min(me * Run, tile.size);
    const unsigned i = tile.taken_from_a(first, less), j = tile.a_size + first - i;
    if (i < tile.a_size) {
      std::size_t equals = equals_before(std::span(tile.elements, tile.a_size), i, less);
      if (equals == i) equals = equals_before(a, tile.a_start + i, less);
      flag_run<Run>(tile, i, j, equals, b, less, [&](unsigned at, bool has_partner) {
        own_flags[at] = has_partner == (wanted == partner::present);
      });
    }
    it.barrier();
    for (unsigned k = me; k < tile.a_size; k += tile_items) flags.data()[tile.a_start + k] = own_flags[k];
  });
}

template <class A, class B, class Less>
void flag_by_search(queue& q, A a, B b, partner wanted, Less& less, std::span<std::uint8_t> flags) {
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
  detail::for_indices(q, a.size(), [=, &less](std::size_t i) {
    const std::size_t j = place_in_b(i, bounds[i / block], bounds[i / block + 1]) + equals_before(a, i, less);
    const bool has_partner = j < b.size() && !less(*at(a, i), *at(b, j));
    flags.data()[i] = has_partner == (wanted == partner::present);
  });
}

/// Flags each element of `a` whose partner in `b` is as `wanted`.
template <class A, class B, class Less>
scratch<std::uint8_t> flag_by_partner(queue& q, const algorithm_plan& plan, A a, B b, partner wanted, Less& less) {
  const scratch<std::uint8_t> flags(q, a.size());
  if constexpr (std::is_same_v<value_of<A>, value_of<B>> && portable<value_of<A>>)
    // A search reads less of a much longer `b`.
    if (plan.tiles && b.size() < 8 * a.size()) {
      flag_in_tiles(q, a, b, wanted, less, flags.span());
      return flags;
    }
  flag_by_search(q, a, b, wanted, less, flags.span());
  return flags;
}

/// Copies the elements of `a` whose partner in `b` is as `wanted`, and returns their number.
template <class A, class B, class Out, class Less>
std::size_t select_by_partner(queue& q, const algorithm_plan& plan, A a, B b, Out out, partner wanted, Less& less) {
  const scratch flags = flag_by_partner(q, plan, a, b, wanted, less);
  return select(q, plan, a, out, flagged{flags.span()});
}

/// The elements of one sequence that have no partner in another.
template <class A> class unpartnered {
public:
  template <class B, class Less>
  unpartnered(queue& q, const algorithm_plan& plan, A a, B b, Less& less) : all_(a), items_(q, a.size()) {
    const scratch flags = flag_by_partner(q, plan, a, b, partner::absent, less);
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
