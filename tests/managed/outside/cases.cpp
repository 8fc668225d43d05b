// Part of a program, and of a library. The scripts find lines by the comments that end them.
#include "cases.hpp"

#include <ferry/ferry.hpp>

#include <cstring>
#include <fcntl.h>
#include <numeric>
#include <string_view>

void add_one(int* cells, std::size_t count) {
  ferry::parallel_for(count, [cells](std::size_t i) { ++cells[i]; }); // Launches.
}

namespace {

[[gnu::noinline]] void take_steps(int* cells) {
  for (int step = 0; step < 3; ++step) add_one(cells, cell_count);
  const char* const place = is_protected(cells) ? "on the device" : "at home";
  std::printf("%s: %d\n", place, cells[cell_count - 1]); // Prints.
  std::fflush(stdout);
}

/// Each way to touch memory has its own number of rounds.
[[gnu::noinline]] void touch_between_launches() {
  constexpr std::size_t count = cell_count / 4;
  int* cells = static_cast<int*>(std::calloc(cell_count, sizeof(int)));
  const auto launch = [&] { add_one(cells, count); };
  int sum = 0;
  for (int round = 0; round < 7; ++round) {
    launch();
    sum += cells[5]; // Reads.
  }
  for (int round = 0; round < 5; ++round) {
    launch();
    sum += std::accumulate(cells, cells + count, 0); // Reads in a system header.
  }
  for (int round = 0; round < 4; ++round) {
    launch();
    std::memset(cells, 0, count); // Writes in a system library.
  }
  const int nowhere = open("/dev/null", O_WRONLY);
  for (int round = 0; round < 3; ++round) {
    launch();
    CHECK(write(nowhere, cells, 1) == 1); // Lends to the system.
  }
  for (int round = 0; round < 2; ++round) {
    launch();
    const ferry::pin_guard pinned = ferry::pin(cells, 1); // Pins.
  }
  launch();
  int* const moved = static_cast<int*>(std::realloc(cells, 64 << 20)); // Reallocates.
  CHECK(moved && sum != 0);
  std::free(moved);
}

[[gnu::noinline]] void crash() {
  int* volatile nowhere = nullptr;
  *nowhere = 1; // Crashes.
}

/// As a sanitizer's `write` would see it.
void check_that_system_reads(int* cells) {
  add_one(cells, cell_count);
  int ends[2], seen = 0;
  CHECK(pipe(ends) == 0 && write(ends[1], cells, sizeof seen) == sizeof seen);
  CHECK(read(ends[0], &seen, sizeof seen) == sizeof seen && seen == cells[0]);
}

} // namespace

int run_case(const char* name, int* array) try {
  const std::string_view wanted = name;
  if (wanted == "pointer") {
    take_steps(array);
  } else if (wanted == "manage") {
    const ferry::manage_guard known = ferry::manage(array, cell_count * sizeof *array);
    take_steps(array);
  } else if (wanted == "touches") {
    touch_between_launches();
  } else {
    ferry::vector<int> cells(cell_count);
    take_steps(cells.data());
    check_that_system_reads(cells.data());
    if (wanted == "crash") crash();
    if (wanted == "overrun") std::printf("%d\n", array[cell_count]); // Overruns.
  }
  return 0;
} catch (const ferry::error& problem) {
  std::printf("ferry::error: %s\n", problem.what());
  return 3;
}
