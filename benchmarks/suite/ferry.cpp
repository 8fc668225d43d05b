// The suite's problems on Ferry: plain lambdas over pointers into buffers.
#include "workload.hpp"

#include <ferry/ferry.hpp>

#define KERNEL inline
#define UNROLL _Pragma("unroll")

namespace {

template <auto Body, class... Arguments> void for_each(int size, Arguments... arguments) {
  ferry::parallel_for(size, [=](int i) { Body(i, arguments...); });
}
template <auto Body, class... Arguments> void for_each_2d(int rows, int columns, Arguments... arguments) {
  ferry::parallel_for(ferry::extent(rows, columns), [=](int y, int x) { Body(y, x, arguments...); });
}

template <class T> void add_atomically(T& sum, T value) {
  std::atomic_ref(sum).fetch_add(value, std::memory_order_relaxed);
}

struct item {
  int id() const { return static_cast<int>(own.local_id()); }
  int group() const { return static_cast<int>(own.group_id()); }
  void barrier() const { own.barrier(); }
  int lane() const { return static_cast<int>(own.sub_group().local_id()); }
  int lanes() const { return static_cast<int>(own.sub_group().max_size()); }
  int sub_group() const { return static_cast<int>(own.sub_group().group_id()); }
  template <class Op> float reduce_lanes(float value, Op op) const { return own.sub_group().reduce(value, op); }

  ferry::item<1> own;
};

/// Each group has `Count` elements of `Shared` to itself.
template <auto Body, int Items, class Shared, int Count, class... Arguments>
void in_groups(int groups, Arguments... arguments) {
  const ferry::local<Shared> shared(Count);
  ferry::parallel_items(groups, Items, [=](ferry::item<1> it) { Body(item{it}, shared.data(), arguments...); });
}

} // namespace

#include "group_kernels.hpp"
#include "problems.hpp"

suite::side suite::ferry_side() {
  const auto allocate = [](std::size_t bytes) {
    const auto owner = std::make_shared<ferry::buffer<std::byte>>(bytes);
    return std::shared_ptr<void>(owner, owner->data());
  };
  const auto copy = [](void* to, const void* from, std::size_t bytes) {
    ferry::copy(std::span(static_cast<const std::byte*>(from), bytes), std::span(static_cast<std::byte*>(to), bytes));
  };
  return {"Ferry", nullptr, allocate, copy, nullptr, all_problems()};
}
