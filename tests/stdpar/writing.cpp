// The algorithms that work on each element alone, and those of <numeric>.
#include "compare.hpp"

namespace {

constexpr auto treble = [](int x) { return 3 * x + 1; };
constexpr auto add_one = [](int& x) { ++x; };
constexpr auto seven = [] { return 7; };
/// Associative, but not commutative.
constexpr auto last_odd = [](int x, int y) { return y % 2 != 0 ? y : x; };

/// The serial `for_each` returns its function, and the parallel one nothing.
void visit(auto& range, auto... policy) { std::for_each(policy..., ALL(range), add_one); }

struct five {
  int value = 5;
  ~five() { value = 0; }
};

} // namespace

TEST_CASE("calls for each element") {
  for (const auto& start : inputs()) {
    REQUIRE_AS_SERIAL(start, visit(a, policy...));
    REQUIRE_AS_SERIAL(start, std::for_each_n(policy..., a.begin(), a.size() / 2, add_one));
    REQUIRE_AS_SERIAL(start, std::transform(policy..., ALL(a), out.begin(), treble));
    REQUIRE_AS_SERIAL(start, std::transform(policy..., ALL(a), a.begin(), treble));
    REQUIRE_AS_SERIAL(start, std::transform(policy..., ALL(a), b.begin(), out.begin(), std::minus<>{}));
    REQUIRE_AS_SERIAL(start, std::generate(policy..., ALL(a), seven));
    REQUIRE_AS_SERIAL(start, std::generate_n(policy..., a.begin(), a.size() / 2, seven));
    REQUIRE_AS_SERIAL(start, std::fill(policy..., third(a), a.end(), 9));
    REQUIRE_AS_SERIAL(start, std::fill_n(policy..., a.begin(), static_cast<int>(a.size()) - 2, 9));
    REQUIRE_AS_SERIAL(start, std::replace(policy..., ALL(a), 2, 9));
    REQUIRE_AS_SERIAL(start, std::replace_if(policy..., ALL(a), is_odd, 8));
  }
}

TEST_CASE("copies and swaps") {
  for (const auto& start : inputs()) {
    REQUIRE_AS_SERIAL(start, std::copy(policy..., ALL(a), third(out)));
    REQUIRE_AS_SERIAL(start, std::copy_n(policy..., a.begin(), a.size() / 2, out.begin()));
    REQUIRE_AS_SERIAL(start, std::move(policy..., ALL(a), out.begin()));
    REQUIRE_AS_SERIAL(start, std::swap_ranges(policy..., ALL(a), b.begin()));
    REQUIRE_AS_SERIAL(start, std::replace_copy(policy..., ALL(a), out.begin(), 2, 9));
    REQUIRE_AS_SERIAL(start, std::replace_copy_if(policy..., ALL(a), out.begin(), is_odd, 8));
    REQUIRE_AS_SERIAL(start, std::reverse(policy..., ALL(a)));
    REQUIRE_AS_SERIAL(start, std::reverse_copy(policy..., ALL(a), out.begin()));
    REQUIRE_AS_SERIAL(start, std::rotate_copy(policy..., a.begin(), third(a), a.end(), out.begin()));
  }
}

TEST_CASE("construction") {
  for (const auto& start : inputs()) {
    REQUIRE_AS_SERIAL(start, std::uninitialized_copy(policy..., ALL(a), out.begin()));
    REQUIRE_AS_SERIAL(start, std::uninitialized_copy_n(policy..., a.begin(), a.size() / 2, out.begin()));
    REQUIRE_AS_SERIAL(start, std::uninitialized_move(policy..., ALL(a), out.begin()));
    REQUIRE_AS_SERIAL(start, std::uninitialized_move_n(policy..., a.begin(), a.size() / 2, out.begin()));
    REQUIRE_AS_SERIAL(start, std::uninitialized_fill(policy..., ALL(a), 9));
    REQUIRE_AS_SERIAL(start, std::uninitialized_fill_n(policy..., a.begin(), a.size() / 2, 9));
    REQUIRE_AS_SERIAL(start, std::uninitialized_value_construct(policy..., ALL(a)));
    REQUIRE_AS_SERIAL(start, std::uninitialized_value_construct_n(policy..., a.begin(), a.size() / 2));
  }
}

TEST_CASE("constructors and destructors run") {
  using std::execution::par;
  std::allocator<five> memory;
  five* const first = memory.allocate(100);
  std::uninitialized_default_construct(par, first, first + 60);
  REQUIRE(std::uninitialized_default_construct_n(par, first + 60, 40) == first + 100);
  REQUIRE(std::all_of(first, first + 100, [](const five& one) { return one.value == 5; }));
  memory.deallocate(first, 100);

  const auto shared = std::make_shared<int>();
  std::allocator<std::shared_ptr<int>> room;
  std::shared_ptr<int>* const owners = room.allocate(100);
  std::uninitialized_fill_n(owners, 100, shared);
  std::destroy(par, owners, owners + 60);
  REQUIRE(shared.use_count() == 41);
  REQUIRE(std::destroy_n(par, owners + 60, 40) == owners + 100);
  REQUIRE(shared.use_count() == 1);
  room.deallocate(owners, 100);
}

TEST_CASE("reductions") {
  for (const auto& start : inputs()) {
    REQUIRE_AS_SERIAL(start, std::reduce(policy..., ALL(a)));
    REQUIRE_AS_SERIAL(start, std::reduce(policy..., ALL(a), 5));
    REQUIRE_AS_SERIAL(start, std::reduce(policy..., ALL(a), 5, std::bit_xor<>{}));
    REQUIRE_AS_SERIAL(start, std::transform_reduce(policy..., ALL(a), b.begin(), 5L));
    REQUIRE_AS_SERIAL(start, std::transform_reduce(policy..., ALL(a), b.begin(), 5, std::plus<>{}, std::minus<>{}));
    REQUIRE_AS_SERIAL(start, std::transform_reduce(policy..., ALL(a), 5, std::plus<>{}, treble));
  }
}

TEST_CASE("scans") {
  for (const auto& start : inputs()) {
    REQUIRE_AS_SERIAL(start, std::inclusive_scan(policy..., ALL(a), a.begin()));
    REQUIRE_AS_SERIAL(start, std::inclusive_scan(policy..., ALL(a), out.begin(), last_odd, 8));
    REQUIRE_AS_SERIAL(start, std::exclusive_scan(policy..., ALL(a), out.begin(), 5));
    REQUIRE_AS_SERIAL(start, std::transform_inclusive_scan(policy..., ALL(a), out.begin(), last_odd, treble));
    REQUIRE_AS_SERIAL(start, std::transform_exclusive_scan(policy..., ALL(a), out.begin(), 8, last_odd, treble));
    REQUIRE_AS_SERIAL(start, std::adjacent_difference(policy..., ALL(a), out.begin()));
  }
}
