// The algorithms that change no element.
#include "compare.hpp"

TEST_CASE("searches for an element") {
  for (const auto& start : inputs()) {
    REQUIRE_AS_SERIAL(start, std::all_of(policy..., ALL(a), is_odd));
    REQUIRE_AS_SERIAL(start, std::all_of(policy..., ALL(out), is_odd));
    REQUIRE_AS_SERIAL(start, std::any_of(policy..., ALL(a), is_odd));
    REQUIRE_AS_SERIAL(start, std::none_of(policy..., ALL(a), is_odd));
    REQUIRE_AS_SERIAL(start, std::find(policy..., ALL(a), a.empty() ? 0 : a.back()));
    REQUIRE_AS_SERIAL(start, std::find(policy..., ALL(a), -1));
    REQUIRE_AS_SERIAL(start, std::find_if(policy..., ALL(a), is_odd));
    REQUIRE_AS_SERIAL(start, std::find_if_not(policy..., ALL(a), is_odd));
    REQUIRE_AS_SERIAL(start, std::count(policy..., ALL(a), 2));
    REQUIRE_AS_SERIAL(start, std::count_if(policy..., ALL(a), is_odd));
    REQUIRE_AS_SERIAL(start, std::adjacent_find(policy..., ALL(a)));
    REQUIRE_AS_SERIAL(start, std::find_first_of(policy..., ALL(a), b.begin(), b.begin() + std::min<int>(b.size(), 2)));
  }
}

TEST_CASE("searches for a run") {
  for (const auto& start : inputs()) {
    REQUIRE_AS_SERIAL(start, std::search(policy..., ALL(a), third(a), std::min(third(a) + 4, a.end())));
    REQUIRE_AS_SERIAL(start, std::search(policy..., ALL(a), ALL(b)));
    REQUIRE_AS_SERIAL(start, std::search(policy..., ALL(a), b.end(), b.end()));
    REQUIRE_AS_SERIAL(start, std::find_end(policy..., ALL(a), third(a), std::min(third(a) + 4, a.end())));
    REQUIRE_AS_SERIAL(start, std::find_end(policy..., ALL(a), b.end(), b.end()));
    REQUIRE_AS_SERIAL(start, std::search_n(policy..., ALL(a), 4, 1, same_parity));
    REQUIRE_AS_SERIAL(start, std::search_n(policy..., ALL(a), 0, 1, same_parity));
    REQUIRE_AS_SERIAL(start, std::search_n(policy..., ALL(out), static_cast<int>(out.size()), 1, same_parity));
  }
}

TEST_CASE("comparisons of two ranges") {
  for (auto start : inputs()) {
    start.more = start.a;
    start.out = start.a;
    if (!start.out.empty()) ++start.out[start.out.size() / 2];
    REQUIRE_AS_SERIAL(start, std::mismatch(policy..., ALL(a), out.begin()));
    REQUIRE_AS_SERIAL(start, std::mismatch(policy..., ALL(a), more.begin(), third(more)));
    REQUIRE_AS_SERIAL(start, std::mismatch(policy..., ALL(a), b.begin(), same_parity));
    REQUIRE_AS_SERIAL(start, std::equal(policy..., ALL(a), more.begin()));
    REQUIRE_AS_SERIAL(start, std::equal(policy..., ALL(a), ALL(out)));
    REQUIRE_AS_SERIAL(start, std::equal(policy..., ALL(a), ALL(b), same_parity));
    REQUIRE_AS_SERIAL(start, std::lexicographical_compare(policy..., ALL(a), ALL(out)));
    REQUIRE_AS_SERIAL(start, std::lexicographical_compare(policy..., ALL(out), ALL(a)));
    REQUIRE_AS_SERIAL(start, std::lexicographical_compare(policy..., a.begin(), third(a), ALL(more)));
  }
}

TEST_CASE("tests of an order, and extremes") {
  for (auto start : inputs()) {
    std::sort(start.b.begin(), third(start.b));
    start.out = start.more = start.a;
    std::make_heap(start.out.begin(), third(start.out));
    std::partition(ALL(start.more), is_odd);
    REQUIRE_AS_SERIAL(start, std::is_sorted_until(policy..., ALL(b)));
    REQUIRE_AS_SERIAL(start, std::is_sorted(policy..., b.begin(), third(b)));
    REQUIRE_AS_SERIAL(start, std::is_heap_until(policy..., ALL(out)));
    REQUIRE_AS_SERIAL(start, std::is_heap(policy..., out.begin(), third(out)));
    REQUIRE_AS_SERIAL(start, std::is_partitioned(policy..., ALL(a), is_odd));
    REQUIRE_AS_SERIAL(start, std::is_partitioned(policy..., ALL(more), is_odd));
    REQUIRE_AS_SERIAL(start, std::min_element(policy..., ALL(a)));
    REQUIRE_AS_SERIAL(start, std::max_element(policy..., ALL(a), by_tens));
    REQUIRE_AS_SERIAL(start, std::minmax_element(policy..., ALL(a)));
  }
}
