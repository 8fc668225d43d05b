// Programs for the tools to look at: mistakes CASE
#include <ferry/ferry.hpp>

#include <map>

namespace {

using std::size_t;

void copies() {
  std::vector<float> cells(2048);
  static ferry::buffer<int>& lost = *new ferry::buffer<int>(100);
  for (int round = 0; round < 10; ++round)
    ferry::parallel_for(4, [&, &lost = lost](size_t i) { cells[i] += static_cast<float>(lost[i]); });
}

void differ() {
  ferry::buffer<float> cells(40);
  for (int round = 0; round < 3; ++round)
    ferry::parallel_for(40, [&](size_t i) { cells[i] = round >= 1 && i >= 17 && ferry::on_device() ? 1.25F : 1; });
  ferry::parallel_reduce(40, 0.F, std::plus<>{}, [&](size_t i) { return cells[i]; });
}

void race() {
  std::vector<size_t> cells(64);
  ferry::parallel_for(64, [&](size_t i) { cells[i / 2] = i; }); // Races.
  const ferry::local<size_t> shared(8);
  ferry::parallel_items(1, 8, [&](ferry::item<1> it) {
    shared[it.local_id()] = it.local_id();
    cells[it.local_id()] = shared[7 - it.local_id()]; // Lacks a barrier.
  });
}

void bounds() {
  std::vector<int> in(10), out(10);
  ferry::buffer<int> counts(10);
  ferry::parallel_for(10, [&](size_t i) { out[i] = in[i + 1]; });                      // Reads past the end.
  ferry::parallel_for(11, [&](size_t i) { std::atomic_ref(counts[i]).fetch_add(1); }); // Counts past the end.
}

/// What Oclgrind alone would report or get wrong.
void sound() {
  std::vector<int> sum(1), cells(16);
  std::vector<char> narrow(5);
  ferry::mutex lock;
  bool flag = false;
  ferry::parallel_for(16, {.group_size = 1}, [&](size_t i) {
    lock.with_lock([&] { sum[0] += 1; });
    flag = true;
    std::atomic_ref(narrow[i % 5]).fetch_add(1, std::memory_order_relaxed);
    switch (i & 3) {
    case 0: cells[i] = 5; break;
    case 1: cells[i] = cells[i] * 3; break;
    default: break;
    }
  });
}

void exit_with_work_pending() {
  static ferry::buffer<float> kept(1 << 16);
  for (int round = 0; round < 3; ++round) ferry::parallel_for(kept.size(), [](size_t i) { kept[i] += 1; });
  std::exit(5);
}

void hot() {
  ferry::buffer<int> cells(1 << 22);
  const int by = std::stoi(std::getenv("BY"));
  ferry::parallel_for(cells.size(), [&](size_t i) { cells[i] = static_cast<int>(i) / by; });
  ferry::detail::finish_builds();
  std::printf("%d\n", cells.to_vector()[1000]);
}

void names();

} // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases{{"copies", copies}, {"differ", differ},
                                                {"race", race},     {"bounds", bounds},
                                                {"sound", sound},   {"exit", exit_with_work_pending},
                                                {"names", names},   {"hot", hot}};
  cases.at(argc == 2 ? argv[1] : "")();
}

namespace {
#line 1 "odd \"path\" \\ here.cpp"
void names() {
  std::vector<float> cells(30);
  int größe = -7;
  float scale = 0.5F;
  ferry::parallel_for(ferry::extent{2, 3, 5}, [&](size_t z, size_t y, size_t x) {
    cells[(z * 3 + y) * 5 + x] = scale * static_cast<float>(größe);
  });
}
} // namespace
