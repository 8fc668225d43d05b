#pragma once

#include <ferry/ferry.hpp>

/// Goes through a tile, so that both the reads and the writes run along rows.
inline void transpose(std::span<const float> in, std::span<float> out, std::size_t rows, std::size_t columns) {
  constexpr std::size_t side = 32;
  ferry::parallel_groups(ferry::extent{(rows + side - 1) / side, (columns + side - 1) / side}, [=](ferry::group<2> g) {
    const std::size_t top = g.group_id().y * side, left = g.group_id().x * side;
    float tile[side][side + 1]; // The spare column spreads a column over the banks of local memory.
    g.parallel_for(ferry::extent{side, side}, [&](std::size_t y, std::size_t x) {
      if (top + y < rows && left + x < columns) tile[y][x] = in[(top + y) * columns + left + x];
    });
    g.parallel_for(ferry::extent{side, side}, [&](std::size_t y, std::size_t x) {
      if (left + y < columns && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
    });
  });
}

inline std::vector<float> transpose_on_host(std::span<const float> in, std::size_t rows, std::size_t columns) {
  std::vector<float> out(in.size());
  for (std::size_t y = 0; y < rows; ++y)
    for (std::size_t x = 0; x < columns; ++x) out[x * rows + y] = in[y * columns + x];
  return out;
}
