// The end of a launch: which bytes come home, and who hears of a failure.
#include "fixtures.hpp"

#include <ferry/runtime/memory/merge.hpp>

#include <thread>

namespace {

/// A queue whose launches fail by writing their record, as a kernel would.
struct failing_queue {
  failing_queue() {
    kernel.location = "here.cpp:1";
    code.failures = {"broken"};
    device.forms.push_back({&kernel, &code});
    users.passes_failures_on = true;
  }

  void launch(interval writes, bool fails) {
    const device_lock lock(device.mutex);
    const memory_argument record = failure_record_of(*queue, *own_strand(*queue));
    const work doing = begin_work(*queue, "a test");
    use(doing, users, writes, true);
    expect_failure(doing);
    static_cast<failure_record*>(record.shared)->failed |= fails;
  }
  bool hears(wait_scope scope) {
    device_lock lock(device.mutex);
    return wait(*queue, *own_strand(*queue), scope, lock).has_value();
  }
  void in_other_thread(auto action) { std::thread(action).join(); }

  descriptor kernel;
  form code;
  device_core device{imagined_gpu()};
  std::shared_ptr<queue_state> queue = queue_state::make(device);
  usage users;
};

} // namespace

TEST_CASE("only units that the kernel changed are stored") {
  const size_t unit = GENERATE(1, 2, 4, 8);
  const size_t changed_every = GENERATE(1, 3, 1000);
  alignas(8) std::array<std::byte, 5000> before{}, after{}, host{}, expected{};
  host.fill(std::byte{9});
  expected = host;
  // The range starts and ends in the middle of a unit.
  constexpr size_t first = 3, end = 4995;
  for (size_t at = 8; at + unit <= end; at += unit * changed_every) {
    after[at] = std::byte{1};
    std::copy_n(&after[at], unit, &expected[at]);
  }
  merge_changes(interval::of({&host[first], end - first}), &before[first], &after[first], unit);
  REQUIRE(host == expected);
}

TEST_CASE_METHOD(failing_queue, "a thread hears of its own failure once") {
  launch({0, 8}, false);
  CHECK_FALSE(hears(wait_scope::own_work));
  launch({0, 8}, true);
  CHECK(hears(wait_scope::own_work));
  CHECK_FALSE(hears(wait_scope::whole_queue));
}

TEST_CASE_METHOD(failing_queue, "another thread hears of it only if it used those bytes") {
  launch({0, 8}, true);
  const interval used = GENERATE(interval{8, 16}, interval{4, 12});
  bool other_heard = false;
  in_other_thread([&] {
    launch(used, false);
    other_heard = hears(wait_scope::own_work);
  });
  CHECK(other_heard == used.overlaps({0, 8}));
  CHECK(hears(wait_scope::own_work));
}

TEST_CASE_METHOD(failing_queue, "a wait for the whole queue hears of it, unless the owner has claimed it") {
  const bool is_claimed = GENERATE(false, true);
  launch({0, 8}, true);
  std::optional<claim> mine;
  if (is_claimed) mine.emplace(*own_strand(*queue));
  bool other_heard = false;
  in_other_thread([&] { other_heard = hears(wait_scope::whole_queue); });
  CHECK(other_heard != is_claimed);
  CHECK(hears(wait_scope::own_work));
}
