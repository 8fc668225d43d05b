#pragma once

#include <ferry/parallel_for.hpp>
#include <ferry/sub_group.hpp>

#include <atomic>
#include <bit>

namespace ferry {

/// An array of which each group has its own, not initialised. Make it on the host and capture it.
template <class T> class local {
public:
  explicit local(detail::count auto size) : data_(std::bit_cast<T*>(next_name())), size_(detail::to_size(size)) {
    if (size_ > std::size_t(-1) / 1024 / sizeof(T))
      detail::throw_error("a ferry::local is larger than any device's local memory");
  }

  std::size_t size() const { return size_; }
  T* data() const {
    if (on_device() || !detail::this_item.thread) return data_;
    return static_cast<T*>(detail::host_group_array(data_, size_ * sizeof(T), alignof(T), false));
  }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  /// For kernels; throws on the host.
  T& operator[](std::size_t i) const {
    if (!on_device() && !detail::this_item.thread)
      detail::throw_error("the elements of a ferry::local exist only inside a kernel");
    return data()[i];
  }

private:
  /// On the host, the address only tells one array from another. No process has memory there.
  static std::uintptr_t next_name() { return std::uintptr_t{1} << 62 | detail::next_id() << 12; }

  T* data_;
  std::size_t size_;
};

namespace detail {
template <std::size_t D> id<D> this_group() {
  return id_from<D>([](auto axis) { return launch_origin_along<axis>() + ferry_device_group_id(axis); }, 0);
}
template <std::size_t D> id<D> all_groups() {
  return id_from<D>([](auto axis) { return launch_size_along<axis>(); }, 1);
}
} // namespace detail

/// One work-item of `parallel_items`.
template <std::size_t D> class item {
public:
  id<D> local_id() const { return detail::id_from<D>(detail::ferry_device_local_id, 0); }
  id<D> group_size() const { return detail::id_from<D>(detail::ferry_device_local_size, 1); }
  id<D> group_id() const { return group_; }
  id<D> group_count() const { return groups_; }
  id<D> global_id() const {
    const id<D> size = group_size(), own = local_id();
    if constexpr (D == 1)
      return group_ * size + own;
    else
      return {group_.x * size.x + own.x, group_.y * size.y + own.y, group_.z * size.z + own.z};
  }
  ferry::sub_group sub_group() const { return {}; }

  /// Waits for all items of the group, and makes their writes visible to each other.
  void barrier() const { detail::ferry_device_barrier(); }

protected:
  item(id<D> group, id<D> groups) : group_(group), groups_(groups) {}
  void set_group_count(id<D> groups) { groups_ = groups; }

private:
  template <launch_size Groups, launch_size Size, class Body>
  friend void parallel_items(queue&, Groups, Size, const options&, Body&&);
  id<D> group_, groups_;
};

/// Runs `body` in every item of `groups` groups of `group_size` items.
template <launch_size Groups, launch_size Size, class Body>
void parallel_items(queue& q, Groups groups, Size group_size, const options& settings, Body&& body) {
  constexpr std::size_t dimensions = detail::dimensions<Groups>;
  static_assert(dimensions == detail::dimensions<Size>, "the groups and their size need the same number of dimensions");
  options exact = settings;
  exact.group_size = extent(group_size);
  if (settings.group_size.x != 0 && settings.group_size != exact.group_size)
    detail::throw_error("parallel_items was given two different group sizes; leave options::group_size out");
  detail::launch<detail::launch_kind::items>(q, extent(groups), exact, [&body] {
    item<dimensions> self(detail::this_group<dimensions>(), detail::all_groups<dimensions>());
    body(self);
  });
}
template <launch_size Groups, launch_size Size, class Body>
void parallel_items(queue& q, Groups groups, Size group_size, Body&& body) {
  ferry::parallel_items(q, groups, group_size, options{}, body);
}
template <launch_size Groups, launch_size Size, class Body>
void parallel_items(Groups groups, Size group_size, const options& settings, Body&& body) {
  ferry::parallel_items(default_queue(), groups, group_size, settings, body);
}
template <launch_size Groups, launch_size Size, class Body>
void parallel_items(Groups groups, Size group_size, Body&& body) {
  ferry::parallel_items(default_queue(), groups, group_size, options{}, body);
}

} // namespace ferry
