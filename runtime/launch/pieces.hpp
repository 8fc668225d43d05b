// Cuts a launch into pieces that every driver takes. A piece is a box of groups, and one call to the driver.
#pragma once

#include <ferry/runtime/backend/request.hpp>

#include <algorithm>

namespace ferry::detail {

/// Walks over a launch's groups in boxes, x fastest.
class piece_cursor {
public:
  piece_cursor(const triple& groups, const triple& group_shape) : groups_(groups) {
    limits_[0] = most_items / group_shape[0];
    for (std::size_t axis = 1; axis < 3; ++axis) limits_[axis] = std::min(most_rows, most_items / group_shape[axis]);
  }

  static bool is_one_piece(const triple& groups, const triple& group_shape, std::size_t budget) {
    // Most launches pass this quicker test.
    if (std::max({groups[0], groups[1], groups[2], product(group_shape)}) <= most_rows / 2)
      return product(groups) <= budget;
    return piece_cursor(groups, group_shape).box(budget) == groups;
  }

  bool done() const { return origin[2] == groups_[2]; }

  /// The size of the largest box at `origin` with at most `budget` groups.
  triple box(std::size_t budget) const {
    triple size{1, 1, 1};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      size[axis] = std::min({groups_[axis] - origin[axis], limits_[axis], budget});
      if (size[axis] != groups_[axis]) break;
      budget /= size[axis];
    }
    return size;
  }

  void advance(const triple& size) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      origin[axis] += size[axis];
      if (origin[axis] < groups_[axis] || axis == 2) return;
      origin[axis] = 0;
    }
  }

  triple origin{};

private:
  // GPUs count groups in 31 bits along x and 16 along y and z; kernels count a piece's items in 31.
  static constexpr std::size_t most_items = std::size_t{1} << 30, most_rows = 65535;

  triple groups_, limits_{};
};

} // namespace ferry::detail
