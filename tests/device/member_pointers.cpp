// Pointers to data members and to member functions.
#include "test.hpp"

#include <functional>

namespace {

struct gauge {
  int low = 2, high = 5;
  int above(int x) const { return x + high; }
  int below(int x) const { return x - low; }
  void raise(int x) { high += x; }
};

struct source {
  virtual ~source() = default;
  virtual int first(int x) const { return x + 10; }
  virtual int second(int x) const { return x + 20; }
  int plain(int x) const { return x * offset; }
  int offset = 3;
};

struct filter {
  virtual ~filter() = default;
  virtual int apply(int x) const { return -x; }
  int scaled(int x) const { return x * factor; }
  int factor = 7;
};

struct pipeline : source, filter {
  int second(int x) const override { return x + own; }
  int apply(int x) const override { return x * own; }
  int own = 1000;
};

template <class F> void require_same_on_device(F f) {
  std::vector<int> out(12);
  ferry::parallel_for(out.size(), [&](size_t i) { out[i] = f(int(i)); });
  for (int i = 0; i < 12; ++i) REQUIRE(out[i] == f(i));
}

} // namespace

TEST_CASE("a constant pointer to a member function") {
  const gauge g;
  constexpr auto above = &gauge::above;
  require_same_on_device([&](int i) { return (g.*above)(i); });
  require_same_on_device([&](int i) { return std::invoke(&gauge::below, g, i) * std::mem_fn(&gauge::above)(&g, i); });
  require_same_on_device([&](int i) { return (g.*(i % 2 != 0 ? &gauge::above : &gauge::below))(i); });
}

TEST_CASE("a constant pointer that needs no test cannot fail") {
  const gauge g;
  std::vector<size_t> sizes(64);
  const auto width_after = [](ferry::item<1> it, auto zero) { return it.sub_group().reduce(size_t{1}) + zero; };
  ferry::parallel_items(1, 32, [&](ferry::item<1> it) { sizes[it.local_id()] = width_after(it, g.above(0)); });
  // A failure before the exchange would leave sub-groups of one item.
  ferry::parallel_items(
      1, 32, [&](ferry::item<1> it) { sizes[32 + it.local_id()] = width_after(it, std::invoke(&gauge::above, g, 0)); });
  REQUIRE(sizes[0] == sizes[32]);
}

TEST_CASE("a captured pointer to a member function") {
  const gauge g;
  for (const auto read : {&gauge::above, &gauge::below}) {
    require_same_on_device([&](int i) { return (g.*read)(i); });
    require_same_on_device([&g, bound = std::mem_fn(read)](int i) { return bound(g, i); });
  }
  std::vector<gauge> all(4);
  auto change = &gauge::raise;
  ferry::parallel_for(all.size(), [&](size_t i) { (all[i].*change)(int(i)); });
  REQUIRE(all[3].high == 8);
}

TEST_CASE("a pointer to a virtual function, with several bases") {
  const pipeline whole;
  const source& part = whole;
  require_same_on_device([&](int i) { return std::invoke(&source::second, part, i); });
  for (const auto read : {&source::first, &source::second, &source::plain})
    require_same_on_device([&](int i) { return (part.*read)(i); });

  using reader = int (pipeline::*)(int) const;
  const std::vector<reader> table{&source::first, &pipeline::second, &source::plain, &filter::apply, &filter::scaled};
  require_same_on_device([&](int i) { return (whole.*table[i % 5])(i); });
  require_same_on_device([&](int i) { return table[i % 5] == reader(&filter::scaled); });
}

TEST_CASE("a pointer to a data member") {
  const std::vector<gauge> all{{1, 2}, {3, 4}, {5, 6}};
  const gauge one;
  for (const auto field : {&gauge::low, &gauge::high}) {
    require_same_on_device([&](int i) { return all[i % 3].*field + std::invoke(field, one); });
    require_same_on_device([&](int i) { return std::ranges::max(all, {}, field).low + i; });
  }
  const pipeline whole;
  const std::vector<int pipeline::*> fields{&source::offset, &filter::factor, &pipeline::own};
  require_same_on_device([&](int i) { return whole.*fields[i % 3]; });

  gauge written;
  auto field = &gauge::high;
  ferry::parallel_for(1, [&](size_t) { written.*field = 9; });
  REQUIRE((written.low == 2 && written.high == 9));
}
