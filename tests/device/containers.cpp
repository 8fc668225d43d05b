// Smart pointers, containers whose elements are not in one row, and virtual bases.
#include "test.hpp"

#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <memory_resource>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace {

/// Requires the host's answers from the device, for the indices below `count`.
template <class F> void require_same(size_t count, const F& f) {
  std::vector<u64> out(count), expected(count);
  ferry::parallel_for(count, [&](size_t i) { out[i] = static_cast<u64>(f(i)) + ferry::on_device(); });
  for (size_t i = 0; i < count; ++i) expected[i] = static_cast<u64>(f(i)) + 1;
  REQUIRE(out == expected);
}

bool copies_host_memory() { return !ferry::default_device().features().shares_host_memory; }

/// It depends on the order of the elements.
template <class Iterator> u64 digest(Iterator first, const Iterator& last) {
  u64 sum = 0;
  for (; first != last; ++first) sum = sum * 31 + static_cast<u64>(*first);
  return sum;
}

/// Short and long ones, which a string keeps in different places.
std::string name_of(size_t number) { return std::string(number % 23, 'x') + std::to_string(number); }

template <template <class...> class Pointer> struct tree {
  int value = 0;
  Pointer<tree> left, right;
};
using unique_tree = tree<std::unique_ptr>;
using shared_tree = tree<std::shared_ptr>;

template <class Node> decltype(Node::left) grow(int low, int high) {
  if (low == high) return nullptr;
  const int middle = (low + high) / 2;
  return decltype(Node::left)(new Node{middle, grow<Node>(low, middle), grow<Node>(middle + 1, high)});
}

template <class Pointer> int sum_below(const Pointer& node) {
  return node ? node->value + sum_below(node->left) + sum_below(node->right) : 0;
}

/// What Ferry asks of a `std::mdspan`.
template <size_t Step> struct grid_view {
  struct accessor_type {
    int& access(int* data, size_t i) const { return data[i * Step]; }
  };
  struct mapping_type {
    size_t rows, pitch;
    size_t required_span_size() const { return rows * pitch; }
  };
  int* data;
  mapping_type shape;

  int* const& data_handle() const { return data; }
  const mapping_type& mapping() const { return shape; }
  accessor_type accessor() const { return {}; }
  int& at(size_t row, size_t column) const { return accessor().access(data, row * shape.pitch + column); }
};

struct counted {
  int count = 1;
};
struct stocked : counted {
  std::vector<int> stock{5, 6, 7};
};
struct seller : virtual stocked {
  int price = 2;
};
struct buyer : virtual stocked {
  long budget[3]{10, 20, 30};
};
struct trader : buyer, seller {
  int fee = 4;
};

struct shape {
  virtual ~shape() = default;
  virtual int area(size_t i) const = 0;
};
struct tall : virtual shape {
  std::vector<int> heights{2, 3};
};
struct box : virtual counted, tall {
  int area(size_t i) const override { return heights[i] * 10 + count; }
};

} // namespace

TEST_CASE("a smart pointer leads to its one object") {
  struct settings {
    int scale = 3;
    int table[4]{1, 2, 3, 4};
    std::vector<int> out = std::vector<int>(4);
  };
  const auto one = std::make_unique<settings>();
  const auto shared = std::make_shared<int>(10);
  const std::unique_ptr<int> missing;
  ferry::parallel_for(
      4, [&, shared](size_t i) { one->out[i] = one->table[i]++ * one->scale + *shared + (missing ? *missing : 100); });
  REQUIRE(one->out == std::vector{113, 116, 119, 122});
  REQUIRE(one->table[3] == 5);
}

TEMPLATE_TEST_CASE("trees of smart pointers are searched, written and summed", "", unique_tree, shared_tree) {
  const auto root = grow<TestType>(0, 100);
  std::vector<int> sums(100);
  ferry::parallel_for(100, [&](size_t i) {
    const int wanted = static_cast<int>(i);
    const auto* node = &root;
    while ((*node)->value != wanted) node = wanted < (*node)->value ? &(*node)->left : &(*node)->right;
    sums[i] = sum_below(*node);
  });
  REQUIRE((sums[50] == 4950 && sums[25] == 1225 && sums[0] == 0));

  ferry::parallel_for(1, [&](size_t) {
    for (auto* node = root.get(); node; node = node->right.get()) node->value = -node->value;
  });
  REQUIRE((root->value == -50 && root->right->value == -75 && root->left->value == 25));
}

TEST_CASE("a kernel copies shared pointers, in a ring too", "[atomics64]") {
  const auto first = std::make_shared<shared_tree>(), second = std::make_shared<shared_tree>();
  *first = {1, second, nullptr};
  *second = {2, first, nullptr};
  require_same(20, [&](size_t i) {
    std::shared_ptr<shared_tree> at = first;
    for (size_t step = 0; step < i; ++step) at = at->left;
    return at->value;
  });
  REQUIRE((first.use_count() == 2 && second.use_count() == 2));
  first->left.reset();
}

TEST_CASE("a kernel cannot release the last owner", "[atomics64]") {
  // The failure leaves the target without an owner, so that is not from the heap.
  alignas(std::max_align_t) std::byte room[256];
  std::pmr::monotonic_buffer_resource arena(room, sizeof room);
  auto only = std::allocate_shared<int>(std::pmr::polymorphic_allocator<int>(&arena), 1);
  require_words(message_of([&] { ferry::parallel_for(1, [&](size_t) { only.reset(); }); }), {"last owner"});
}

TEST_CASE("a smart pointer to many has no known extent") {
  const auto many = std::make_unique<int[]>(100);
  require_words(message_of([&] { ferry::parallel_for(100, [&](size_t i) { many[i] = 1; }); }), {"'many'"});
  const std::shared_ptr<int> disguised(new int[100](), std::default_delete<int[]>());
  require_words(message_of([&] { ferry::parallel_for(100, [&](size_t i) { disguised.get()[i] = 1; }); }),
                {"'disguised'"});
}

TEST_CASE("a map is searched and written") {
  std::map<std::string, int> stock;
  std::vector<std::string> names;
  for (size_t i = 0; i < 60; ++i) stock[names.emplace_back(name_of(i))] = static_cast<int>(i);
  ferry::parallel_for(names.size(), [&](size_t i) { stock.at(names[i]) *= 2; });
  for (size_t i = 0; i < 60; ++i) REQUIRE(stock.at(names[i]) == static_cast<int>(2 * i));

  const std::map<int, std::vector<int>> rows{{1, {1, 2}}, {3, {3}}, {8, {}}};
  require_same(10, [&](size_t i) {
    const auto found = rows.lower_bound(static_cast<int>(i));
    return found == rows.end() ? 99 : digest(found->second.begin(), found->second.end());
  });
  require_words(message_of([&] { require_same(1, [&](size_t) { return rows.at(2).size(); }); }), {"out_of_range"});
}

TEST_CASE("an ordered set is walked both ways, whatever the shape of its tree") {
  std::vector<std::multiset<u32>> sets(40);
  for (size_t size = 0; size < sets.size(); ++size)
    for (const u32 value : sample_values<u32>(size, 30)) sets[size].insert(value);
  require_same(sets.size(), [&](size_t i) {
    const auto& set = sets[i];
    return digest(set.begin(), set.end()) * 3 + digest(set.rbegin(), set.rend()) + set.count(7);
  });

  std::multimap<int, int> pairs{{1, 1}, {2, 2}, {2, 3}, {4, 4}};
  ferry::parallel_for(1, [&](size_t) {
    for (auto [at, end] = pairs.equal_range(2); at != end; ++at) at->second += 10;
    --std::prev(pairs.end())->second;
  });
  REQUIRE(pairs == std::multimap<int, int>{{1, 1}, {2, 12}, {2, 13}, {4, 3}});
}

TEST_CASE("a comparison may refer to other memory") {
  const std::vector<int> rank{3, 1, 2, 0};
  const auto by_rank = [&rank](size_t a, size_t b) { return rank[a] < rank[b]; };
  const std::set<size_t, decltype(by_rank)> ranked({0, 1, 3}, by_rank);
  require_same(4, [&](size_t i) { return *ranked.lower_bound(i); });
}

TEST_CASE("hashed containers are searched, walked and written") {
  std::unordered_map<std::string, int> stock;
  std::vector<std::string> names;
  for (size_t i = 0; i < 60; ++i) stock[names.emplace_back(name_of(i))] = static_cast<int>(i);
  names.emplace_back();
  require_same(names.size(), [&](size_t i) { return std::hash<std::string>()(names[i]); });
  ferry::parallel_for(names.size(), [&](size_t i) {
    if (const auto found = stock.find(names[i]); found != stock.end()) found->second += 100;
  });
  for (size_t i = 0; i < 60; ++i) REQUIRE(stock.at(names[i]) == static_cast<int>(i + 100));

  const std::unordered_multiset<int> numbers{1, 5, 5, 18, 1000}, empty;
  require_same(20, [&](size_t i) {
    const int key = static_cast<int>(i);
    return digest(numbers.begin(), numbers.end()) + numbers.count(key) + 7 * empty.count(key);
  });
}

TEST_CASE("lists are walked and written") {
  std::vector<std::list<int>> lists{{}, {1}, {2, 3, 4}};
  const std::forward_list<char> steps{1, 2};
  ferry::parallel_for(lists.size(), [&](size_t i) {
    for (int& value : lists[i])
      for (const char step : steps) value = value * 10 + step;
  });
  REQUIRE(lists == std::vector<std::list<int>>{{}, {112}, {212, 312, 412}});
  require_same(lists.size(), [&](size_t i) { return digest(lists[i].rbegin(), lists[i].rend()); });
}

TEST_CASE("a deque is indexed, walked and written, wherever its ends lie in their blocks") {
  const size_t dropped = GENERATE(0, 5, 128, 1500), size = GENERATE(0, 1, 123, 128, 2048);
  std::deque<u32> queue(dropped + size);
  std::iota(queue.begin(), queue.end(), 0);
  queue.erase(queue.begin(), queue.begin() + static_cast<long>(dropped));
  ferry::parallel_for(size, [&](size_t i) { queue[i] *= 2; });
  for (size_t i = 0; i < size; ++i)
    if (queue[i] != 2 * (dropped + i)) FAIL("element " << i);
  require_same(1, [&](size_t) {
    return digest(queue.begin(), queue.end()) * 3 + digest(queue.rbegin(), queue.rend()) +
           (queue.empty() ? 0 : queue.back() + queue.end()[-1]);
  });
}

TEST_CASE("a deque's elements may be pointers or containers") {
  std::vector<int> values{1, 2, 3};
  std::deque<std::string> names{name_of(20)};
  names.push_front(name_of(1));
  const std::deque<const int*> pointers{&values[2], &values[0]};
  require_same(2, [&](size_t i) { return names[i].back() + *pointers[i] * values[i]; });
}

TEST_CASE("a vector of bool is read and written") {
  const size_t size = GENERATE(1, 64, 200);
  std::vector<bool> bits(size), expected(size);
  for (size_t i = 0; i < size; ++i) expected[i] = !(bits[i] = i % 3 == 0);
  require_same(size, [&](size_t i) -> bool { return bits[i]; });
  ferry::parallel_for(1, [&](size_t) {
    for (auto bit : bits) bit.flip();
  });
  REQUIRE(bits == expected);
  const std::vector<std::vector<bool>> rows{bits, {}, {true}};
  require_same(3, [&](size_t i) { return digest(rows[i].begin(), rows[i].end()); });
}

TEST_CASE("a view with a mapping has the extent that the mapping needs") {
  const auto cells = std::make_unique<int[]>(24);
  const grid_view<1> grid{cells.get(), {3, 4}};
  ferry::parallel_for(3, [=](size_t i) { grid.at(i, 3) = static_cast<int>(i) + 1; });
  REQUIRE((cells[3] == 1 && cells[7] == 2 && cells[11] == 3));

  const grid_view<2> spread{cells.get(), {3, 4}};
  require_words(message_of([&] { ferry::parallel_for(3, [=](size_t i) { spread.at(i, 3) = 0; }); }), {"'spread'"});
}

TEST_CASE("a virtual base is found wherever the whole object has it") {
  const auto sell = [](seller& one) {
    ferry::parallel_for(3, [&](size_t i) { one.stock[i] *= one.price + one.count; });
    ferry::parallel_for(1, [&](size_t) { ++one.count; });
  };
  seller alone;
  trader both;
  both.count = 8;
  sell(alone);
  sell(both);
  REQUIRE((alone.stock == std::vector{15, 18, 21} && alone.count == 2));
  REQUIRE((both.stock == std::vector{50, 60, 70} && both.count == 9 && both.fee == 4 && both.budget[2] == 30));

  const std::vector<trader> many(3, both);
  require_same(3, [&, both](size_t i) { return many[i].stock[i] + many[i].budget[i] + both.stock[i]; });
}

TEST_CASE("virtual calls go through a virtual base, and a kernel's own object may have one") {
  const std::unique_ptr<shape> one = std::make_unique<box>();
  require_same(2, [&](size_t i) { return one->area(i); });

  struct tally : virtual counted {
    int extra = 5;
  };
  require_same(2, [](size_t i) {
    tally own;
    const tally& same = own;
    own.count += static_cast<int>(i);
    return same.count * same.extra;
  });
}

TEST_CASE("a small std::function made on the host is called") {
  const std::function<int(int)> scale = [rate = 3](int x) { return x * rate; };
  require_same(4, [&](size_t i) { return scale(static_cast<int>(i)); });
}

TEST_CASE("a kernel that uses one of an object's containers gets no other") {
  struct model {
    std::map<int, long> used{{0, 1}, {1, 2}};
    std::vector<int> beside = std::vector<int>(100000), after = beside;
    std::list<int> unused = std::list<int>(10000);
  } m;
  const size_t before = ferry::detail::current_statistics().bytes_to_device;
  ferry::parallel_for(2, [&](size_t i) { m.used.at(static_cast<int>(i)) += 10; });
  REQUIRE(m.used == std::map<int, long>{{0, 11}, {1, 12}});
  if (copies_host_memory()) REQUIRE(ferry::detail::current_statistics().bytes_to_device - before < 4096);
}
