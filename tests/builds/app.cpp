// One kernel of each kind, and one that fails. With an argument, it makes a mistake for a sanitizer to find.
#include "other.hpp"

#include <cmath>
#include <cstdio>

namespace {

using std::size_t;

// other.cpp has a lambda of the same name.
void change(std::vector<int>& cells) {
  ferry::parallel_for(cells.size(),
                      [&](size_t i) { cells.at(i) += static_cast<int>(std::lround(std::sqrt(cells[i] + 8.F))); });
}

} // namespace

extern "C" [[gnu::visibility("default")]] int run(const char* mistake) {
  std::vector<int> cells(16, 1);
  if (mistake) {
    ferry::buffer<int> counts(4);
    ferry::parallel_for(
        5, [&, is_race = *mistake == 'r'](size_t i) { counts[is_race ? i / 5 : i] = static_cast<int>(i); });
    cells.resize(1);
    ferry::parallel_for(2, [&](size_t i) { cells.at(i) = 1; });
  }
  change(cells);
  change_elsewhere(cells);
  ferry::parallel_groups(2, {.group_size = 4}, [&](ferry::group<1> g) {
    int tile[8];
    g.parallel_for(8, [&](size_t i) { tile[i] = cells[g.group_id() * 8 + i]; });
    g.parallel_for(8, [&](size_t i) { cells[g.group_id() * 8 + i] += tile[7 - i]; });
  });
  const ferry::local<int> shared(8);
  ferry::parallel_items(2, 8, [&](ferry::item<1> it) {
    shared[it.local_id()] = cells[it.global_id()];
    it.barrier();
    cells[it.global_id()] += shared[7 - it.local_id()];
  });
  ferry::persistent([&](ferry::grid g) { g.parallel_for(16, [&](size_t i) { ++cells[i]; }); });
  const bool agrees = cells == std::vector<int>(16, 49);
  std::printf("%s on %s\n", agrees ? "agrees" : "DIFFERS", ferry::default_device().platform_name().c_str());
  return agrees ? 0 : 1;
}

int main(int, char** argv) { return run(argv[1]); }
