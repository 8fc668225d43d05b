// Other threads use a device while its driver builds a program.
#include "layer.hpp"
#include "test.hpp"

#include <future>
#include <thread>

TEST_CASE("a launch does not wait for another thread's build") {
  ferry::buffer<int> slow(1), quick(1);
  const auto built_before = [&] { ferry::parallel_for(1, [&](size_t i) { quick[i] += 1; }); };
  const auto still_to_build = [&] { ferry::parallel_for(1, [&](size_t i) { slow[i] += 100; }); };
  built_before();
  const size_t before = ferry::detail::current_statistics().programs();

  layer().builds.hold_next();
  {
    const std::jthread builder(still_to_build), follower(still_to_build);
    CHECK(layer().builds.wait_until_held());
    built_before();
    ferry::parallel_for(1, [&](size_t i) { quick[i] *= 10; });
    CHECK(quick.to_vector()[0] == 20);
    CHECK(slow.to_vector()[0] == 0);
    layer().builds.release();
  }
  REQUIRE(slow.to_vector()[0] == 200);
  // The two threads shared one build.
  REQUIRE(ferry::detail::current_statistics().programs() == before + 2);
}

TEST_CASE("a buffer that only stored pointers could reach may go during a build") {
  std::optional<ferry::buffer<int>> bystander(1000);
  std::vector<std::vector<int>> rows{{1}, {2}};
  layer().builds.hold_next();
  {
    const std::jthread builder([&] { ferry::parallel_for(2, [&](size_t i) { rows[i][0] *= 3; }); });
    CHECK(layer().builds.wait_until_held());
    bystander.reset();
    const std::vector<std::string> over_its_memory(100, std::string(100, 'x'));
    layer().builds.release();
  }
  REQUIRE(rows == std::vector<std::vector<int>>{{3}, {6}});
}

TEST_CASE("a launch sees what other threads' launches wrote during its build") {
  struct account {
    int deposits;
  };
  ferry::buffer<account> in_buffer(1);
  ferry::vector<account> managed(1);
  ferry::buffer<int> seen(3), unread(1);
  // The runtime reads these two for the kernel, before it knows which program to build.
  account &first = *in_buffer.data(), &second = managed[0];
  const auto deposit = [&] {
    ferry::parallel_for(1, [&](size_t) {
      ++first.deposits;
      ++second.deposits;
      ++unread[0];
    });
  };
  deposit();
  layer().builds.hold_next();
  {
    const std::jthread reader([&] {
      ferry::parallel_for(1, [&](size_t) {
        seen[0] = first.deposits;
        seen[1] = second.deposits;
        seen[2] = unread[0];
      });
    });
    CHECK(layer().builds.wait_until_held());
    deposit();
    layer().builds.release();
  }
  REQUIRE(seen.to_vector() == std::vector{2, 2, 2});
}

TEST_CASE("a launch ends with few builds, though another thread keeps changing its marked value") {
  struct scale {
    ferry::specialised<int> divisor = 1;
    int dividend = 7;
  };
  ferry::buffer<scale> in_buffer(std::vector<scale>(1));
  ferry::buffer<int> quotient(1);
  scale& shared = *in_buffer.data();
  const auto advance = [&] {
    ferry::parallel_for(1, [&](size_t) {
      shared.dividend += 7;
      shared.divisor = shared.dividend / 7;
    });
    ferry::default_queue().wait();
  };
  advance();
  const size_t before = ferry::detail::current_statistics().programs();
  {
    const std::jthread writer([&](const std::stop_token& told) {
      for (; !told.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) advance();
    });
    ferry::parallel_for(1, [&](size_t i) { quotient[i] = shared.dividend / shared.divisor; });
  }
  REQUIRE(quotient.to_vector()[0] == 7);
  REQUIRE(ferry::detail::current_statistics().programs() <= before + 4);
}

TEST_CASE("several threads build variants at once", "[.][spirv]") {
  const auto divide = [](ferry::specialised<int> by) {
    std::vector<int> out(1, 840);
    ferry::parallel_for(1, [&](size_t i) { out[i] /= by; });
    return out[0];
  };
  std::vector<std::future<int>> results;
  for (int by = 1; by <= 8; ++by) results.push_back(std::async(std::launch::async, divide, by));
  for (int by = 1; by <= 8; ++by) REQUIRE(results[by - 1].get() == 840 / by);
}
