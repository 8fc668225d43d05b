// Algorithms that put a sequence's own elements in another order. They leave it alone until the order is known.
#pragma once

#include <ferry/runtime/support/basics.hpp>
#include <ferry/stdlib/algorithm/merge.hpp>
#include <ferry/stdlib/algorithm/select.hpp>
#include <ferry/stdlib/algorithm/sort.hpp>

#include <memory>

namespace ferry::detail {

/// Room for elements on their way. One that is not plain may point into itself, so it needs the managed heap.
template <class T> class waiting_room : immovable {
public:
  waiting_room(queue&, std::size_t size) : size_(size), first_(std::allocator<T>().allocate(size)) {}
  ~waiting_room() { std::allocator<T>().deallocate(first_, size_); }
  T* data() const { return first_; }

private:
  std::size_t size_;
  T* first_;
};
template <plain T> class waiting_room<T> : public scratch<T> {
public:
  using scratch<T>::scratch;
};

/// For each `i` below `count`, moves the element at `source(i)` to `first + i`. No two sources are the same.
template <class Sequence, class Source>
void gather(queue& q, Sequence all, std::size_t first, std::size_t count, const Source& source) {
  using T = value_of<Sequence>;
  const waiting_room<T> room(q, count);
  detail::for_indices(q, count, [all, source, waiting = room.data()](std::size_t i) {
    ::new (static_cast<void*>(waiting + i)) T(std::ranges::iter_move(at(all, source(i))));
  });
  detail::for_indices(q, count, [all, first, waiting = room.data()](std::size_t i) {
    *at(all, first + i) = std::move(waiting[i]);
    waiting[i].~T();
  });
}

/// The new order of a sequence, as a list of items: its elements if they are portable, and otherwise their indices.
template <class Sequence> class new_order {
public:
  static constexpr bool has_copies = portable<value_of<Sequence>>;
  using item = std::conditional_t<has_copies, value_of<Sequence>, std::size_t>;

  new_order(queue& q, const Sequence& all) : queue_(q), all_(all), items_(q, all.size()) {}

  /// In the present order.
  auto old_items() const {
    if constexpr (has_copies)
      return all_;
    else
      return indices(all_.size());
  }
  std::span<item> items() const { return items_.span(); }

  template <class Less> auto comparing_items(Less& less) const {
    if constexpr (has_copies)
      return less;
    else
      return [&less, all = all_](std::size_t a, std::size_t b) { return less(*at(all, a), *at(all, b)); };
  }

  /// Gives the first `count` places their elements. The items from `reversed_from` on are in reverse order.
  void apply(std::size_t count, std::size_t reversed_from) const {
    const auto item_for = [items = items(), count, reversed_from](std::size_t i) {
      return items.data()[i < reversed_from ? i : count - 1 - (i - reversed_from)];
    };
    if constexpr (has_copies)
      detail::assign_all(queue_, generated(count, item_for), all_);
    else
      detail::gather(queue_, all_, 0, count, item_for);
  }
  void apply(std::size_t count) const { apply(count, count); }

private:
  queue& queue_;
  Sequence all_;
  scratch<item> items_;
};

/// Moves the elements at whose index `holds` to the front, in order, and returns their number.
template <class Sequence, class Holds> std::size_t keep_where(queue& q, Sequence all, const Holds& holds) {
  const new_order order(q, all);
  const std::size_t count = select_where(q, algorithm_plan::of(q), order.old_items(), order.items(), holds);
  if (count != all.size()) order.apply(count);
  return count;
}

/// The same, and the others follow in order.
template <class Sequence, class Holds> std::size_t partition_where(queue& q, Sequence all, const Holds& holds) {
  const new_order order(q, all);
  const std::span items = order.items();
  const auto from_the_end =
      generated(items.size(), [items](std::size_t i) -> auto& { return items[items.size() - 1 - i]; });
  const std::size_t count = select_where(q, algorithm_plan::of(q), order.old_items(), items, holds, from_the_end);
  order.apply(all.size(), count);
  return count;
}

/// Returns the stable order, and leaves the sequence as it is.
template <class Sequence, class Less> new_order<Sequence> sorted_order(queue& q, Sequence all, Less& less) {
  const new_order order(q, all);
  detail::assign_all(q, order.old_items(), order.items());
  auto before = order.comparing_items(less);
  detail::sort(q, algorithm_plan::of(q), order.items(), std::span<no_value>(), before);
  return order;
}

/// Stable.
template <class Sequence, class Less> void sort_sequence(queue& q, Sequence all, Less& less) {
  if constexpr (is_span<Sequence> && plain<value_of<Sequence>> && std::is_copy_assignable_v<value_of<Sequence>>)
    detail::sort(q, algorithm_plan::of(q), all, std::span<no_value>(), less);
  else
    detail::sorted_order(q, all, less).apply(all.size());
}

/// Merges the elements before `middle` with those from there on.
template <class Sequence, class Less> void merge_in_place(queue& q, Sequence all, std::size_t middle, Less& less) {
  const new_order order(q, all);
  auto before = order.comparing_items(less);
  const auto old = order.old_items();
  using half = iterated<iterator_of<decltype(old)>>;
  detail::merge(q, algorithm_plan::of(q), half{old.data(), middle}, half{at(old, middle), all.size() - middle},
                order.items(), before);
  order.apply(all.size());
}

} // namespace ferry::detail
