// The algorithms in which an element's place depends on the others.
#include "compare.hpp"

namespace {

/// Where the standard leaves an order open, both forms get the same one afterwards.
auto sort_both_sides(auto& range, auto middle) {
  std::sort(range.begin(), middle);
  std::sort(middle, range.end());
  return middle;
}

int nth(std::vector<int>& a, auto... policy) {
  std::nth_element(policy..., a.begin(), third(a), a.end());
  const int found = a.empty() ? 0 : *third(a);
  sort_both_sides(a, third(a));
  return found;
}

void sort_start(std::vector<int>& a, auto... policy) {
  std::partial_sort(policy..., a.begin(), third(a), a.end());
  std::sort(third(a), a.end());
}

size_t shift_right_by(std::vector<int>& a, std::ptrdiff_t by, auto... policy) {
  a.erase(a.begin(), std::shift_right(policy..., ALL(a), by));
  return a.size();
}

} // namespace

TEST_CASE("selections") {
  for (const auto& start : inputs()) {
    REQUIRE_AS_SERIAL(start, std::copy_if(policy..., ALL(a), out.begin(), is_odd));
    REQUIRE_AS_SERIAL(start, std::remove_copy_if(policy..., ALL(a), out.begin(), is_odd));
    REQUIRE_AS_SERIAL(start, std::remove_copy(policy..., ALL(a), out.begin(), 2));
    REQUIRE_AS_SERIAL(start, cut(a, std::remove_if(policy..., ALL(a), is_odd)));
    REQUIRE_AS_SERIAL(start, cut(a, std::remove(policy..., ALL(a), 2)));
    REQUIRE_AS_SERIAL(start, cut(a, std::unique(policy..., ALL(a))));
    REQUIRE_AS_SERIAL(start, std::unique_copy(policy..., ALL(a), out.begin(), same_parity));
    REQUIRE_AS_SERIAL(start, std::stable_partition(policy..., ALL(a), is_odd));
    REQUIRE_AS_SERIAL(start, sort_both_sides(a, std::partition(policy..., ALL(a), is_odd)));
    REQUIRE_AS_SERIAL(start, std::partition_copy(policy..., ALL(a), out.begin(), more.begin(), is_odd));
  }
}

TEST_CASE("rotations and shifts") {
  for (const auto& start : inputs()) {
    REQUIRE_AS_SERIAL(start, std::rotate(policy..., a.begin(), third(a), a.end()));
    REQUIRE_AS_SERIAL(start, cut(a, std::shift_left(policy..., ALL(a), 1)));
    REQUIRE_AS_SERIAL(start, cut(a, std::shift_left(policy..., ALL(a), 300)));
    REQUIRE_AS_SERIAL(start, shift_right_by(a, 0, policy...));
    REQUIRE_AS_SERIAL(start, shift_right_by(a, 299, policy...));
  }
}

TEST_CASE("sorts") {
  for (const auto& start : inputs()) {
    REQUIRE_AS_SERIAL(start, std::sort(policy..., ALL(a)));
    REQUIRE_AS_SERIAL(start, std::stable_sort(policy..., ALL(a), by_tens));
    REQUIRE_AS_SERIAL(start, nth(a, policy...));
    REQUIRE_AS_SERIAL(start, sort_start(a, policy...));
    REQUIRE_AS_SERIAL(start, std::partial_sort_copy(policy..., ALL(a), b.begin(), third(b)));
    REQUIRE_AS_SERIAL(start, std::partial_sort_copy(policy..., ALL(a), ALL(out)));
  }
}

TEST_CASE("merges and sets keep equal elements in order") {
  for (const auto& unsorted : inputs()) {
    auto start = sorted(unsorted, by_tens);
    start.more = start.a;
    start.more.insert(start.more.end(), ALL(start.b));
    REQUIRE_AS_SERIAL(start, std::merge(policy..., ALL(a), ALL(b), out.begin(), by_tens));
    REQUIRE_AS_SERIAL(start, std::merge(policy..., a.end(), a.end(), ALL(b), out.begin(), by_tens));
    REQUIRE_AS_SERIAL(start,
                      std::inplace_merge(policy..., more.begin(), more.end() - std::ssize(b), more.end(), by_tens));
    REQUIRE_AS_SERIAL(start, std::set_intersection(policy..., ALL(a), ALL(b), out.begin(), by_tens));
    REQUIRE_AS_SERIAL(start, std::set_difference(policy..., ALL(b), ALL(a), out.begin(), by_tens));
    REQUIRE_AS_SERIAL(start, std::set_difference(policy..., ALL(a), b.end(), b.end(), out.begin(), by_tens));
    REQUIRE_AS_SERIAL(start, std::set_union(policy..., ALL(a), ALL(b), out.begin(), by_tens));
    REQUIRE_AS_SERIAL(start, std::set_symmetric_difference(policy..., ALL(a), ALL(b), out.begin(), by_tens));
    REQUIRE_AS_SERIAL(start, std::includes(policy..., ALL(b), ALL(a), by_tens));
    REQUIRE_AS_SERIAL(start, std::includes(policy..., ALL(a), a.begin(), third(a), by_tens));
  }
}
