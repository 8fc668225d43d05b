#pragma once

#include <ferry/ferry.hpp>

/// c = a b, for square matrices by rows. A group makes 128x128 of c, and each of its 16x16 items keeps 8x8 of that
/// in registers: two runs of four along each axis, so that it reads local memory 16 bytes at a time.
inline void matrix_product(std::span<const float> a, std::span<const float> b, std::span<float> c, int n) {
  constexpr int side = 128, depth = 8, own = 8;
  const int tiles = (n + side - 1) / side;
  ferry::parallel_groups(ferry::extent{tiles, tiles}, [=](ferry::group<2> g) {
    const int top = int(g.group_id().y) * side, left = int(g.group_id().x) * side;
    const auto spread = [](int item, int i) { return i / 4 * 64 + item * 4 + i % 4; };
    ferry::per_item<std::array<float, own * own>, 16, 16> sums;
    float from_a[depth][side + 4], from_b[depth][side];
    for (int start = 0; start < n; start += depth) {
      g.parallel_for(side * depth, [&](unsigned i) {
        const int y = i / depth, ka = i % depth, kb = i / side, x = i % side;
        from_a[ka][y] = top + y < n && start + ka < n ? a.data()[(top + y) * n + start + ka] : 0;
        from_b[kb][x] = start + kb < n && left + x < n ? b.data()[(start + kb) * n + left + x] : 0;
      });
      g.parallel_for(ferry::extent{16, 16}, [&](int y, int x) {
#pragma unroll
        for (int k = 0; k < depth; ++k) {
#pragma unroll
          for (int i = 0; i < own * own; ++i)
            sums(y, x)[i] += from_a[k][spread(y, i / own)] * from_b[k][spread(x, i % own)];
        }
      });
    }
    g.parallel_for(ferry::extent{16, 16}, [&](int y, int x) {
#pragma unroll
      for (int i = 0; i < own * own; ++i) {
        const int row = top + spread(y, i / own), column = left + spread(x, i % own);
        if (row < n && column < n) c.data()[row * n + column] = sums(y, x)[i];
      }
    });
  });
}

inline float product_element(std::span<const float> a, std::span<const float> b, std::size_t n, std::size_t index) {
  float sum = 0;
  for (std::size_t k = 0; k < n; ++k) sum += a[index / n * n + k] * b[k * n + index % n];
  return sum;
}
