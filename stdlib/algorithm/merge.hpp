// A stable merge of two sorted sequences. Each item writes an equal share, and finds where that starts by bisection
// (Green, McColl and Bader, "GPU Merge Path", 2012).
#pragma once

#include <ferry/stdlib/algorithm/plan.hpp>
#include <ferry/stdlib/algorithm/search.hpp>

namespace ferry::detail {

/// How many of a merge's first `count` elements come from `a`. That and `b` are iterators.
template <class Index, class A, class B, class Less>
Index taken_from_first(A a, Index a_size, B b, Index b_size, Index count, Less& less) {
  const auto is_taken = [&](Index i) { return !less(*(b + (count - 1 - i)), *(a + i)); };
  return bisect<Index>(count - std::min(count, b_size), std::min(count, a_size), is_taken);
}

template <class A, class B, class Out, class Less>
void merge_shares(queue& q, const algorithm_plan& plan, A a, B b, Out out, Less& less) {
  const std::size_t total = a.size() + b.size();
  // Short shares keep a GPU's neighbouring items in the same cache lines.
  const std::size_t share = plan.tiles ? 8 : parts(plan, total).length;
  const options settings = plan.tiles ? options{} : plan.part_settings;
  ferry::parallel_for(q, (total - 1) / share + 1, settings, [&less, a, b, out, share, total](std::size_t number) {
    const std::size_t first = number * share, last = std::min(first + share, total);
    std::size_t i = taken_from_first(a.data(), a.size(), b.data(), b.size(), first, less);
    for (std::size_t next = first; next < last; ++next) {
      const std::size_t j = next - i;
      if (i == a.size() || (j != b.size() && less(*at(b, j), *at(a, i))))
        *at(out, next) = *at(b, j);
      else
        *at(out, next) = *at(a, i++);
    }
  });
}

/// The elements of each item. An odd number keeps the items on different banks of local memory.
template <class T> inline constexpr unsigned merge_run_length = std::clamp<unsigned>(60 / sizeof(T), 1, 15) | 1;

/// One group's share of a merge, in local memory: its part of `a`, and then its part of `b`.
template <class T> struct merge_tile {
  T* elements;
  unsigned a_size, size;
  std::size_t a_start, b_start;

  /// How many of its first `count` in merged order come from `a`.
  template <class Less> unsigned taken_from_a(unsigned count, Less& less) const {
    return taken_from_first(elements, a_size, elements + a_size, size - a_size, count, less);
  }
};

/// Calls `body` in each item of a group for each tile.
template <unsigned Run, class A, class B, class Less, class Body, class T = value_of<A>>
void for_merge_tiles(queue& q, A a, B b, Less& less, const Body& body) {
  static constexpr unsigned tile_size = tile_items * Run;
  const std::size_t total = a.size() + b.size(), tiles = (total - 1) / tile_size + 1;
  const scratch<std::size_t> memory(q, tiles + 1);
  const std::span starts = memory.span();
  detail::for_indices(q, tiles + 1, [&less, a, b, starts, total](std::size_t tile) {
    starts[tile] = taken_from_first(a.data(), a.size(), b.data(), b.size(), std::min(tile * tile_size, total), less);
  });
  ferry::parallel_items(q, tiles, tile_items, [body, a, b, starts, total](item<1> it) {
    const std::size_t start = it.group_id() * tile_size, a_start = starts[it.group_id()];
    const auto me = static_cast<unsigned>(it.local_id());
    const auto size = static_cast<unsigned>(std::min<std::size_t>(total - start, tile_size));
    const auto a_size = static_cast<unsigned>(starts[it.group_id() + 1] - a_start);
    T* shared = group_array<T, tile_size>();
    maybe<T> own[Run];
    FERRY_DETAIL_UNROLL
    for (unsigned k = 0; k < Run; ++k) {
      const unsigned i = std::min(k * tile_items + me, size - 1);
      own[k].set(i < a_size ? T(*at(a, a_start + i)) : T(*at(b, start - a_start + (i - a_size))));
    }
    FERRY_DETAIL_UNROLL
    for (unsigned k = 0; k < Run; ++k) shared[k * tile_items + me] = own[k].value;
    it.barrier();
    body(it, merge_tile<T>{shared, a_size, size, a_start, start - a_start});
  });
}

template <class A, class B, class Out, class Less, class T = value_of<A>, unsigned Run = merge_run_length<T>>
void merge_tiles(queue& q, A a, B b, Out out, Less& less) {
  for_merge_tiles<Run>(q, a, b, less, [&less, out](const item<1>& it, const merge_tile<T>& tile) {
    const auto me = static_cast<unsigned>(it.local_id());
    const unsigned size = tile.size, first = std::min(me * Run, size);
    T* const shared = tile.elements;
    unsigned i = tile.taken_from_a(first, less), j = tile.a_size + first - i;
    maybe<T> own[Run];
    FERRY_DETAIL_UNROLL
    for (unsigned k = 0; k < Run; ++k) {
      const bool takes_b = j < size && (i >= tile.a_size || less(shared[j], shared[i]));
      own[k].set(shared[takes_b ? j : std::min(i, size - 1)]);
      j += takes_b;
      i += !takes_b;
    }
    it.barrier();
    FERRY_DETAIL_UNROLL
    for (unsigned k = 0; k < Run; ++k) shared[me * Run + k] = own[k].value;
    it.barrier();
    const auto to = at(out, tile.a_start + tile.b_start + me);
    FERRY_DETAIL_UNROLL
    for (unsigned k = 0; k < Run; ++k)
      if (k * tile_items + me < size) *(to + k * tile_items) = shared[k * tile_items + me];
  });
}

template <class A, class B, class Out, class Less>
void merge(queue& q, const algorithm_plan& plan, A a, B b, Out out, Less& less) {
  if (a.size() + b.size() == 0) return;
  if constexpr (std::is_same_v<value_of<A>, value_of<B>> && portable<value_of<A>>)
    if (plan.tiles) return merge_tiles(q, a, b, out, less);
  merge_shares(q, plan, a, b, out, less);
}

} // namespace ferry::detail
