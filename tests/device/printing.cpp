// printf in kernels.
#include "test.hpp"

#include <cstdio>
#include <unistd.h>

namespace {

/// What `action`, and the wait after it, write to `stream`.
std::string output_of(auto action, std::FILE* stream = stdout) {
  std::FILE* file = std::tmpfile();
  REQUIRE(file != nullptr);
  std::fflush(stream);
  const int saved = dup(fileno(stream));
  dup2(fileno(file), fileno(stream));
  const std::string message = message_of(action);
  std::fflush(stream);
  dup2(saved, fileno(stream));
  close(saved);
  std::string text(lseek(fileno(file), 0, SEEK_END), ' ');
  REQUIRE(pread(fileno(file), text.data(), text.size(), 0) == std::ssize(text));
  std::fclose(file);
  return message == "no error" ? text : text + message;
}

} // namespace

TEST_CASE("every conversion prints as on the host") {
  const std::string name = "a captured string";
  const std::vector<float> reals{-1.5F, 1e-42F, INFINITY, 0};
  const auto print = [&](size_t i) {
    const char own[] = {'o', 'w', static_cast<char>('n' + i), 0};
    std::printf("%zu %5d|%-4u|%#llx %hhd %c 100%%\n", i, -7, 8U, ~0ULL << 40, static_cast<signed char>(-3), 'z');
    std::printf("%g %a %g %g %*.*f %e\n", reals[0], reals[1], reals[2], reals[3], 9, 2, reals[0] / 3.0, 1e300);
    std::printf("[%s] [%8s] [%.*s] [%.2s] [%s]\n", name.c_str(), own, 4, name.data(), own, i == 0 ? "first" : "later");
    std::printf("no arguments\n");
  };
  REQUIRE(output_of([&] { ferry::parallel_for(1, print); }) == output_of([&] { print(0); }));
}

TEST_CASE("each item prints whole lines, and a group's serial code prints once") {
  for (const ferry::options& size : group_sizes()) {
    const std::string text = output_of([&] {
      ferry::parallel_groups(3, size, [](ferry::group<1> g) {
        std::printf("group %zu %s\n", g.group_id(), "starts");
        g.parallel_for(20, [&](size_t i) { std::printf("item %zu of %zu\n", i, g.group_id()); });
      });
    });
    REQUIRE(std::ranges::count(text, '\n') == 63);
    require_words(text, {"group 2 starts\n", "item 19 of 1\n"});
  }
}

TEST_CASE("what a kernel printed before it failed is kept") {
  require_words(output_of([] {
                  ferry::parallel_for(1, [](size_t i) {
                    std::printf("before %zu\n", i);
                    throw std::runtime_error("stop");
                  });
                }),
                {"before 0\n", "stop"});
}

TEST_CASE("output past the limit is counted, and the next launch has room again", "[large]") {
  const auto flood = [](size_t count) {
    ferry::parallel_for(count, [](size_t i) { std::printf("%zu %zu\n", i % 10, i % 3); });
  };
  std::string text;
  const std::string warning = output_of([&] { text = output_of([&] { flood(200000); }); }, stderr);
  require_words(warning, {std::to_string(200000 - text.size() / 4) + " calls of printf", "FERRY_PRINTF_SIZE"});
  REQUIRE(output_of([&] { flood(1); }) == "0 0\n");
}

TEST_CASE("a launch that repeats prints each time") {
  int turn = 0;
  while (++turn < 4)
    REQUIRE(output_of([&] { ferry::parallel_for(1, [&](size_t) { std::printf("%d\n", turn); }); }) ==
            std::to_string(turn) + "\n");
}
