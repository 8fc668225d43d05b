// A library whose static object launches from its destructor. By then the drivers have shut down.
#include <ferry/ferry.hpp>

#include <cstdio>

namespace {

struct counter {
  void count() {
    ferry::parallel_for(cells.size(), [this](std::size_t i) { ++cells[i]; });
  }
  ~counter() {
    count();
    std::printf("counted %d\n", cells.back());
  }

  std::vector<int> cells = std::vector<int>(4);
} launches;

} // namespace

void count_a_launch() { launches.count(); }
