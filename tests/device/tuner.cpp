#include "test.hpp"

#include <ferry/tune.hpp>

#include <filesystem>
#include <fstream>

namespace {

/// Adds 1 to every element, unless `step` makes it skip some, or `group` is too large.
struct tuned_increment {
  tuned_increment() { std::filesystem::remove(file); }
  ~tuned_increment() { std::filesystem::remove(file); }

  std::array<int, 2> run(size_t size, const std::vector<int>& groups = {1 << 20, 4}) {
    ferry::tuner tuner("in\tcrement", ferry::constants<3, 2, 1>("step"), ferry::choices("group", groups));
    tuner.require([](int step, int) { return step != 3; });
    lines.clear();
    tuner.settings = {.file = file, .progress = [&](const std::string& line) { lines.push_back(line); }};
    return tuner.run(
        size, ferry::outputs(numbers, count),
        [&](auto step, int group) {
          ferry::parallel_for(8 / step, {.group_size = group}, [&](size_t i) { numbers[i * step] += 1; });
          ++count[0];
        },
        [&] {
          ferry::parallel_for(8, [&](size_t i) { numbers[i] += 1; });
          ++count[0];
        });
  }
  std::string text() const {
    std::ifstream in(file);
    return {std::istreambuf_iterator<char>(in), {}};
  }

  std::string file = std::filesystem::temp_directory_path() / ("ferry-tuning-" + std::to_string(getpid()));
  ferry::buffer<float> numbers{8};
  std::vector<int> count{0};
  std::vector<std::string> lines;
};

} // namespace

TEST_CASE_METHOD(tuned_increment, "the tuner rejects wrong candidates, and leaves the data to the winner") {
  REQUIRE(run(8) == std::array{1, 4});
  REQUIRE(numbers.to_vector() == std::vector<float>(8, 1));
  REQUIRE(count[0] == 1);
  REQUIRE(lines.size() == 4);
  require_words(lines[0], {"1 of 4", "step=2 group=1048576", "cannot run"});
  require_words(lines[1], {"step=2 group=4", "rejected"});
  require_words(lines[3], {"step=1 group=4", " us"});

  require_words(message_of([&] { run(8, {1 << 20}); }), {"no candidate that works"});
  require_words(message_of([&] { run(8, {}); }), {"no candidate that meets"});
  REQUIRE(numbers.to_vector() == std::vector<float>(8, 1));
}

TEST_CASE_METHOD(tuned_increment, "a winner is remembered for its size, unless its line is damaged") {
  const auto tunes = [&](size_t size) { return run(size) == std::array{1, 4} && !lines.empty(); };
  REQUIRE((tunes(8) && tunes(9) && !tunes(8) && !tunes(9)));
  std::string garbled = text();
  garbled.replace(garbled.find("step=1"), 6, "step=2");
  std::ofstream(file) << garbled;
  REQUIRE((!tunes(9) && tunes(8) && !tunes(8)));
  std::ofstream(file) << "\xff\xfe";
  REQUIRE((tunes(8) && !tunes(8)));
  std::ofstream(file) << "ferry-tuning 2\nsomething new\n";
  REQUIRE(tunes(8));
  REQUIRE(text() == "ferry-tuning 2\nsomething new\n");
}

TEST_CASE("a tuning file of version 1 opens") {
  const auto file = ferry::detail::tuning_file::parse("ferry-tuning 1\nf\t1\tGPU (P)\t8\tn=2\t3118657353732725890\n");
  REQUIRE(!file.damaged);
  REQUIRE(file.winners.at("f\t1\tGPU (P)\t8") == "n=2");
}
