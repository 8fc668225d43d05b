// A periodic 16-tap filter along rows, with transposed output, tuned over unrolling and tiling:
//   filter [ROWS [LENGTH]]
#include "sample.hpp"

#include <ferry/tune.hpp>

namespace {

constexpr int tap_count = 16;

/// A group filters `Rows` rows by 32 columns. Each item makes `Unroll` neighbouring results from one set of loads.
template <int Unroll, int Rows>
void filter(std::span<const float> in, std::span<const float> taps, std::span<float> out, int rows, int length,
            int group_size) {
  constexpr int columns = 32, reach = columns + tap_count - 1;
  const ferry::extent tiles{(rows + Rows - 1) / Rows, (length + columns - 1) / columns};
  ferry::parallel_groups(tiles, {.group_size = group_size}, [=](ferry::group<2> g) {
    const int top = int(g.group_id().y) * Rows, left = int(g.group_id().x) * columns;
    float tile[Rows][reach];
    g.parallel_for(ferry::extent{Rows, reach}, [&](int y, int x) {
      tile[y][x] = top + y < rows ? in[std::size_t(top + y) * length + (left + x) % length] : 0;
    });
    g.parallel_for(ferry::extent{columns / Unroll, Rows}, [&](int part, int y) {
      float sums[Unroll]{};
      for (int k = 0; k < tap_count; ++k)
        for (int u = 0; u < Unroll; ++u) sums[u] += taps[k] * tile[y][part * Unroll + u + k];
      for (int u = 0; u < Unroll; ++u)
        if (const int x = left + part * Unroll + u; x < length && top + y < rows)
          out[std::size_t(x) * rows + top + y] = sums[u];
    });
  });
}

} // namespace

int main(int argc, char** argv) {
  return run_sample("The tuned filter", [&] {
    const int rows = argc > 1 ? count_in(argv[1], 1 << 22) : 20000;
    const int length = argc > 2 ? count_in(argv[2], 256) : 200;
    const auto host_in = random_numbers<float>(std::size_t(rows) * length, 100),
               host_taps = random_numbers<float>(16, 9);
    const ferry::buffer in(host_in), taps(host_taps);
    ferry::buffer<float> out(in.size());
    std::vector<float> expected(in.size());
    for (std::size_t y = 0; y < std::size_t(rows); ++y)
      for (std::size_t x = 0; x < std::size_t(length); ++x)
        for (std::size_t k = 0; k < tap_count; ++k)
          expected[x * rows + y] += host_taps[k] * host_in[y * length + (x + k) % length];

    ferry::tuner tuner("filter", ferry::constants<1, 4>("unroll"), ferry::constants<16, 64>("rows"),
                       ferry::choices("group", {0, 64}));
    tuner.require([](int unroll, int tile_rows, int group) { return group == 0 || 32 / unroll * tile_rows <= 128; });
    const auto best = tuner.run(
        in.size(), ferry::outputs(out),
        [&](auto unroll, auto tile_rows, int group) { filter<unroll, tile_rows>(in, taps, out, rows, length, group); },
        [&] { ferry::copy(expected, out); });
    std::printf("The best parameters are %s.\n", tuner.describe(best).c_str());
    return out.to_vector() == expected;
  });
}
