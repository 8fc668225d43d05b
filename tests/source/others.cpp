// Kernels that cannot be exported, and one that is tuned. `check` finds each by the comment on its line.
#include <ferry/ferry.hpp>
#include <ferry/tune.hpp>

#include <cstdio>

namespace {

struct counter {
  std::span<int> cells;
  int count;
};

int twice(int x) { return 2 * x; }
int thrice(int x) { return 3 * x; }

void launch_refused(std::vector<int>& out, int choice) {
  ferry::parallel_for(4, [](int i) { std::printf("%d\n", i); }); // prints

  ferry::parallel_for(4, [&](int i) { // allocates
    std::vector<int> own(i + choice, 1);
    out[i] = own[out[i]];
  });

  const std::vector<std::vector<int>> rows(4, out);
  ferry::parallel_for(4, [&](int i) { out[i] = rows[i][0]; }); // nested

  int (*const step)(int) = choice > 2 ? twice : thrice;
  ferry::parallel_for(4, [&](int i) { out[i] = step(i); }); // indirect

  ferry::persistent([&](ferry::grid& all) { all.sync(); }); // persistent

  const std::array<int, 4> table{choice, 1, 2, 3};
  ferry::parallel_for(4, [&out, table](int i) { out[i] = table[i]; }); // by-value

  counter whole{out, 0};
  ferry::parallel_for(4, [&](int i) { whole.cells[i] = std::atomic_ref(whole.count)++; }); // whole

  ferry::parallel_for(4, [&](int i) { out[i] = int(out.capacity()); }); // capacity
}

template <int Run> void fill(std::span<int> cells, ferry::specialised<int> offset, int step, int group) {
  ferry::parallel_for(cells.size() / Run, {.group_size = group}, [cells, offset, step](int i) { // tuned
    for (int k = 0; k < Run; ++k) cells[i * Run + k] = Run * 1000 + offset + step;
  });
}

} // namespace

/// Only the run that the argument names gives the reference's result, so it wins.
int main(int argc, char** argv) {
  std::vector<int> cells(8);
  if (argc != 2) launch_refused(cells, argc);
  const int wanted = std::stoi(argv[1]), offset = -argc * 10, step = argc;
  ferry::tuner tuner("fill", ferry::constants<1, 2, 4>("run"), ferry::choices("group", {48}));
  tuner.run(
      cells.size(), ferry::outputs(cells), [&](auto run, int group) { fill<run>(cells, offset, step, group); },
      [&] { std::ranges::fill(cells, wanted * 1000 + offset + step); });
  std::printf("%d\n", cells.back());
}
