// What the tests on scripts/on-driver's imitations of a GPU rely on; see own_memory.hpp.
#include "layer.hpp"
#include "test.hpp"

#include <cerrno>
#include <future>
#include <unistd.h>

TEST_CASE("the device is a GPU with memory of its own") {
  const ferry::device device = ferry::default_device();
  REQUIRE(device.is_gpu());
  REQUIRE(!device.features().shares_host_memory);
  REQUIRE(device.features().shared_virtual_memory == (std::getenv("LAYER_IMITATES") == std::string("coarse-svm")));
}

TEST_CASE("the host cannot read a buffer's elements") {
  const ferry::buffer<int> cells(std::vector{1, 2, 3});
  ferry::default_queue().wait();
  // A system call reports the fault that would end the program.
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const bool faults = write(ends[1], cells.data(), sizeof(int)) == -1 && errno == EFAULT;
  for (const int end : ends) close(end);
  REQUIRE(faults);
}

TEST_CASE("large transfers are staged") {
  const std::vector<u32> values = sample_values<u32>((size_t{6} << 20) + 3);
  const size_t bytes = values.size() * sizeof(u32);
  std::vector<u32> back(values.size());
  const auto staged_by = [](auto work) {
    const size_t before = layer().pinned_bytes_moved;
    work();
    return layer().pinned_bytes_moved - before;
  };

  ferry::buffer<u32> kept(values.size());
  REQUIRE(staged_by([&] { ferry::copy(values, kept); }) >= bytes);
  REQUIRE(staged_by([&] { ferry::copy(kept, back); }) >= bytes);
  REQUIRE((back == values));
  REQUIRE(staged_by([&] { ferry::parallel_for(back.size(), [&](size_t i) { back[i] ^= kept[i]; }); }) >= 2 * bytes);
  REQUIRE((back == std::vector<u32>(values.size())));
}

TEST_CASE("a held build waits until it is released") {
  int cell = 0;
  layer().builds.hold_next();
  auto launch = std::async(std::launch::async, [&] { ferry::parallel_for(1, [&](size_t) { cell = 7; }); });
  const bool was_held = layer().builds.wait_until_held();
  const bool has_waited = launch.wait_for(std::chrono::milliseconds(300)) == std::future_status::timeout;
  layer().builds.release();
  launch.get();
  REQUIRE((was_held && has_waited));
  REQUIRE(cell == 7);
}
