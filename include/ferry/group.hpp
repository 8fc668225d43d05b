#pragma once

#include <ferry/detail/inner_loop.hpp>
#include <ferry/item.hpp>

namespace ferry {

/// One group of `parallel_groups`. Its loops cannot be nested in each other.
template <std::size_t D> class group {
public:
  id<D> group_id() const { return detail::this_group<D>(); }
  id<D> group_count() const { return detail::all_groups<D>(); }

  /// Runs `body` for each index, in any order and in parallel. `size` is independent of the group's physical size.
  template <launch_size Size, class Body> void parallel_for(Size size, Body&& body) const {
    detail::inner_for(extent(size), body);
  }

  /// Combines `init` and `body`'s result for each index. `op` must be associative and commutative.
  template <launch_size Size, class T, class Op, class Body> T reduce(Size size, T init, Op&& op, Body&& body) const {
    return detail::inner_reduce(extent(size), init, op, body);
  }

private:
  group() = default;
  template <launch_size Groups, class Body> friend void parallel_groups(queue&, Groups, const options&, Body&&);
};

/// An array of a group, with value-initialised elements. It lives in the items' registers if every use is
/// `a(y, x)` with the very indices of a loop over the array's own extent; otherwise it is an ordinary shared array.
template <class T, std::size_t... N> class per_item {
  static constexpr extent shape{N...};

public:
  per_item() : per_item(T{}) {}
  explicit per_item(const T& value) {
    auto start = [&](auto... index) { new (&(*this)(index...)) T(value); };
    detail::inner_for(extent{N...}, start);
  }

  template <detail::count... Index>
    requires(sizeof...(Index) == sizeof...(N))
  T& operator()(Index... index) {
    if constexpr (sizeof...(N) == 1)
      return at(0, 0, index...);
    else if constexpr (sizeof...(N) == 2)
      return at(0, index...);
    else
      return at(index...);
  }
  template <detail::count... Index> const T& operator()(Index... index) const {
    return const_cast<per_item&>(*this)(index...);
  }

private:
  T& at(std::size_t z, std::size_t y, std::size_t x) {
    T* element = reinterpret_cast<T*>(bytes_) + ((z * shape.y + y) * shape.x + x);
    return *static_cast<T*>(detail::ferry_device_item_element(this, element, z, y, x, sizeof(T)));
  }

  static_assert(std::is_trivially_destructible_v<T>, "the elements of a per_item are never destroyed");
  alignas(T) std::byte bytes_[sizeof(T) * (N * ...)];
};

/// Runs `body` for each group, as if once and serially; only the group's own loops are parallel.
template <launch_size Groups, class Body>
void parallel_groups(queue& q, Groups groups, const options& settings, Body&& body) {
  detail::launch<detail::launch_kind::groups>(q, extent(groups), settings, [&body] {
    group<detail::dimensions<Groups>> self;
    body(self);
  });
}
template <launch_size Groups, class Body> void parallel_groups(queue& q, Groups groups, Body&& body) {
  ferry::parallel_groups(q, groups, options{}, body);
}
template <launch_size Groups, class Body> void parallel_groups(Groups groups, const options& settings, Body&& body) {
  ferry::parallel_groups(default_queue(), groups, settings, body);
}
template <launch_size Groups, class Body> void parallel_groups(Groups groups, Body&& body) {
  ferry::parallel_groups(default_queue(), groups, options{}, body);
}

} // namespace ferry
