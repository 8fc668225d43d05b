// From a capture plan and a closure to resolved captures, and the verdict on a form.
#include "fixtures.hpp"

#include <ferry/runtime/capture/assumptions.hpp>
#include <ferry/runtime/capture/resolve.hpp>

namespace {

using ints = std::span<int>;

struct view {
  int* data;
  size_t size;
};

/// What the plugin would make for a `view`.
byte_range view_extent(const void* object) {
  const view& range = *static_cast<const view*>(object);
  return {range.data, range.size * sizeof(int)};
}

struct closure {
  view first{}, second{};
  int* raw = nullptr;
  const int* number = nullptr;
};

/// A kernel that writes `first`, reads `second`, and has `number` by reference.
struct planned_kernel {
  enum index : size_t { whole, first, second, number, raw };

  planned_kernel() {
    const auto view_at = [](std::uint64_t offset) {
      return member{member_kind::range, offset, 1, sizeof(int), none, 0};
    };
    kernel.location = "here.cpp:1";
    kernel.layouts = {{sizeof(closure), {view_at(offsetof(closure, first)), view_at(offsetof(closure, second))}}};
    code.distinct = true;
    code.captures.resize(1);
    code.captures[whole].size = sizeof(closure);
    code.captures[whole].layout = 0;
    add("first", capture_kind::range, offsetof(closure, first)).written = true;
    add("second", capture_kind::range, offsetof(closure, second));
    add("number", capture_kind::object, offsetof(closure, number)).accessed = false;
    code.parameters = {{parameter_kind::value, number, 0, sizeof(int)}};
  }

  capture& add(const char* name, capture_kind kind, std::int64_t offset) {
    capture& plan = code.captures.emplace_back();
    plan.name = name;
    plan.kind = kind;
    plan.parent = whole;
    plan.offset = plan.range_offset = offset;
    plan.symbol = 0;
    plan.size = plan.stride = sizeof(int);
    plan.accessed = true;
    return plan;
  }

  form_verdict resolve() {
    seen.restart(symbols, true);
    resolve_captures({device, kernel, code, symbols, &values}, buffers, seen, out);
    return check_assumptions(code, out);
  }

  device_core device{imagined_gpu()};
  const void* const symbols[1] = {reinterpret_cast<const void*>(&view_extent)};
  descriptor kernel;
  form code;
  std::array<int, 16> cells{};
  const int seven = 7;
  closure values{{cells.data(), 4}, {cells.data() + 4, 4}, nullptr, &seven};
  address_cache buffers;
  observations seen;
  resolved_captures out;
};

} // namespace

TEST_CASE_METHOD(planned_kernel, "ranges get their extents, and values are read") {
  REQUIRE(resolve() == form_verdict::holds);
  CHECK(out.list[first].memory.bytes == bytes_of_range(ints(cells).first(4)));
  CHECK((out.list[first].memory.written && !out.list[second].memory.written));
  CHECK(out.list[number].memory.bytes.empty());
  CHECK(out.value(number, 0, sizeof(int)) == 7);
}

TEST_CASE_METHOD(planned_kernel, "observations notice a change of a pointer or an extent, and no other") {
  resolve();
  cells[0] = 1;
  CHECK(seen.still_hold(symbols));
  values.second.size = 5;
  CHECK_FALSE(seen.still_hold(symbols));
  resolve();
  values.number = cells.data() + 9;
  CHECK_FALSE(seen.still_hold(symbols));
}

TEST_CASE_METHOD(planned_kernel, "a write over another capture or a promoted value rules out the distinct form") {
  values.first.size = 5;
  CHECK(resolve() == form_verdict::overlapping);
  values.first.size = 4;
  values.number = cells.data() + 3;
  CHECK(resolve() == form_verdict::overlapping);
  code.distinct = false;
  CHECK(resolve() == form_verdict::unproven);
}

TEST_CASE_METHOD(planned_kernel, "a write that may change a promoted pointer needs the checked form") {
  values.first = {reinterpret_cast<int*>(&values.second), 2};
  CHECK(resolve() == form_verdict::holds);
  code.captures[first].may_write_pointers = true;
  CHECK(resolve() == form_verdict::unproven);
}

TEST_CASE_METHOD(planned_kernel, "a raw pointer's extent is proven, doubtful or unknown") {
  add("raw", capture_kind::pointer, offsetof(closure, raw));
  values.raw = cells.data() + 5;
  CHECK(resolve() == form_verdict::unproven);
  code.captures[second].owns_elements = true;
  CHECK(resolve() == form_verdict::holds);
  CHECK(out.list[raw].memory.bytes == out.list[second].memory.bytes);

  values.raw = cells.data() + 8;
  CHECK(resolve() == form_verdict::unproven);
  code.captures[raw].stride = 0;
  code.captures[raw].begin = -4;
  CHECK(resolve() == form_verdict::holds);

  values.raw = cells.data() + 9;
  CHECK(resolve() == form_verdict::refused);
  CHECK(contains(out.refusal, "'raw'"));
}

TEST_CASE_METHOD(planned_kernel, "a value in a buffer is asked for, not read") {
  listed_buffer buffer(device, 64);
  values.number = buffer.data<int>() + 2;
  resolve();
  REQUIRE_FALSE(out.is_complete());
  REQUIRE(out.device_words.size() == 1);
  CHECK(out.device_words[0].bytes == buffer.get()->part(8, 4));

  out.device_words[0].bits = 42;
  out.device_words[0].is_fetched = true;
  resolve();
  CHECK((out.is_complete() && out.value(number, 0, sizeof(int)) == 42));
  CHECK_FALSE(seen.are_complete());
}

TEST_CASE_METHOD(planned_kernel, "host bytes that a copy is still to fill are waited for") {
  device.incoming.push_back({bytes_of_range(ints(cells).last(8)), nullptr, 1});
  resolve();
  CHECK(out.is_complete());
  device.incoming[0].bytes = bytes_of_range(ints(cells).last(9));
  resolve();
  CHECK(out.unsettled == device.incoming[0].bytes);
}

TEST_CASE("a coverage reports each address once") {
  coverage seen;
  const auto fresh = [&](interval bytes) {
    std::vector<interval> parts;
    seen.add(bytes, [&](interval part) { parts.push_back(part); });
    return parts;
  };
  CHECK(fresh({10, 20}) == std::vector<interval>{{10, 20}});
  CHECK(fresh({30, 40}) == std::vector<interval>{{30, 40}});
  CHECK(fresh({12, 18}).empty());
  CHECK(fresh({5, 45}) == std::vector<interval>{{5, 10}, {20, 30}, {40, 45}});
  CHECK(fresh({45, 50}) == std::vector<interval>{{45, 50}});
  CHECK(fresh({5, 50}).empty());
}

TEST_CASE("a catalogue gives what holds an address or ends at it, once") {
  catalogue all({{{30, 40}, target_kind::view},
                 {{10, 20}, target_kind::view},
                 {{15, 30}, target_kind::view},
                 {{50, 60}, target_kind::view}});
  const auto starts_around = [&](std::uintptr_t address) {
    std::vector<std::uintptr_t> starts;
    all.take_around(address, [&](const target& one) { starts.push_back(one.bytes.begin); });
    return starts;
  };
  CHECK(starts_around(45).empty());
  CHECK(starts_around(30) == std::vector<std::uintptr_t>{10, 15, 30});
  CHECK(starts_around(12).empty());
  CHECK(starts_around(60) == std::vector<std::uintptr_t>{50});
}

TEST_CASE("the cache of addresses agrees with the book, where allocations touch and after a change") {
  device_core device(imagined_gpu());
  listed_buffer one(device, 1), other(device, 1);
  allocation *const first = one.get(), *const second = other.get();
  address_book& book = address_book::instance();
  address_cache cache;
  const auto owners = [&](std::initializer_list<std::uintptr_t> addresses) {
    cache.refresh();
    std::vector<allocation*> found;
    for (const std::uintptr_t address : addresses) found.push_back(cache.find(address, 0));
    return found;
  };
  // No allocation lies in the first page.
  REQUIRE(owners({15}) == std::vector<allocation*>{nullptr});
  book.add({10, 20}, first);
  book.add({20, 30}, second);
  REQUIRE(owners({31, 30, 21, 20, 9, 10}) == std::vector<allocation*>{nullptr, second, second, first, nullptr, first});
  book.remove({10, 20});
  REQUIRE(owners({19, 20}) == std::vector<allocation*>{nullptr, second});
  book.remove({20, 30});
  REQUIRE(owners({25}) == std::vector<allocation*>{nullptr});
}
