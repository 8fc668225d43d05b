#pragma once

#include <ferry/ferry.hpp>

#include <climits>

/// Frames are square, and have room for `blocks` blocks along each side and then the search's reach.
struct motion_problem {
  static constexpr int block = 16;
  int blocks, reach;
  int side() const { return blocks * block + reach; }
};

/// For each block of `next`, finds the shift `dy * reach + dx` at which `frame` differs least from it.
/// The search is serial, and each of its steps is a parallel sum.
inline void motion_search(motion_problem p, std::span<const std::uint8_t> frame, std::span<const std::uint8_t> next,
                          std::span<int> shifts) {
  constexpr int block = motion_problem::block;
  ferry::parallel_groups(ferry::extent{p.blocks, p.blocks}, [=](ferry::group<2> g) {
    const std::size_t side = p.side(), corner = (g.group_id().y * side + g.group_id().x) * block;
    ferry::per_item<std::uint8_t, block, block> target;
    g.parallel_for(ferry::extent{block, block},
                   [&](std::size_t y, std::size_t x) { target(y, x) = next[corner + y * side + x]; });
    int least = INT_MAX, best = 0;
    for (int dy = 0; dy < p.reach; ++dy)
      for (int dx = 0; dx < p.reach; ++dx) {
        const int error = g.reduce(ferry::extent{block, block}, 0, std::plus<>{}, [&](std::size_t y, std::size_t x) {
          const int difference = target(y, x) - frame[corner + (y + dy) * side + x + dx];
          return difference * difference;
        });
        if (error < least) {
          least = error;
          best = dy * p.reach + dx;
        }
      }
    shifts[g.group_id().y * p.blocks + g.group_id().x] = best;
  });
}

inline std::vector<int> motion_search_on_host(motion_problem p, std::span<const std::uint8_t> frame,
                                              std::span<const std::uint8_t> next) {
  constexpr int block = motion_problem::block;
  std::vector<int> shifts;
  for (int index = 0; index < p.blocks * p.blocks; ++index) {
    const std::size_t side = p.side(), corner = (index / p.blocks * side + index % p.blocks) * block;
    std::pair best{INT_MAX, 0};
    for (int shift = 0; shift < p.reach * p.reach; ++shift) {
      int error = 0;
      for (std::size_t row = corner; row < corner + block * side; row += side)
        for (std::size_t at = row; at < row + block; ++at) {
          const int difference = next[at] - frame[at + shift / p.reach * side + shift % p.reach];
          error += difference * difference;
        }
      best = std::min(best, {error, shift});
    }
    shifts.push_back(best.second);
  }
  return shifts;
}
