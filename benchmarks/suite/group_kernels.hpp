// The kernels that work in groups, for Ferry and for CUDA. The side defines `item` and `in_groups`.
#pragma once

#include "shapes.hpp"

#include <cassert>
#include <cmath>

namespace {

struct sum_of {
  KERNEL float operator()(float a, float b) const { return a + b; }
};
struct larger_of {
  KERNEL float operator()(float a, float b) const { return fmaxf(a, b); }
};

constexpr int group_items = 256;

/// A sub-group for each row.
KERNEL void softmax_rows(item it, float*, float* out, const float* in, int rows, int width) {
  const int row = it.group() * (group_items / it.lanes()) + it.sub_group();
  if (row >= rows) return;
  in += row * width;
  out += row * width;
  float largest = -1e30F, sum = 0;
  for (int x = it.lane(); x < width; x += it.lanes()) largest = fmaxf(largest, in[x]);
  largest = it.reduce_lanes(largest, larger_of{});
  for (int x = it.lane(); x < width; x += it.lanes()) sum += expf(in[x] - largest);
  sum = it.reduce_lanes(sum, sum_of{});
  assert(sum >= 1);
  for (int x = it.lane(); x < width; x += it.lanes()) out[x] = expf(in[x] - largest) / sum;
}
/// Enough for sub-groups of 32, and so for narrower ones.
inline int groups_for_rows(int rows) { return (rows - 1) / (group_items / 32) + 1; }
inline void softmax(float* out, const float* in, int rows, int width) {
  in_groups<softmax_rows, group_items, float, 1>(groups_for_rows(rows), out, in, rows, width);
}

KERNEL void sparse_rows(item it, float*, float* out, const int* starts, const int* columns, const float* values,
                        const float* x, int rows) {
  const int row = it.group() * (group_items / it.lanes()) + it.sub_group();
  if (row >= rows) return;
  assert(starts[row] <= starts[row + 1]);
  float sum = 0;
  for (int k = starts[row] + it.lane(); k < starts[row + 1]; k += it.lanes()) sum += values[k] * x[columns[k]];
  sum = it.reduce_lanes(sum, sum_of{});
  if (it.lane() == 0) out[row] = sum;
}
inline void long_sparse_rows(float* out, const int* starts, const int* columns, const float* values, const float* x,
                             int rows) {
  in_groups<sparse_rows, group_items, float, 1>(groups_for_rows(rows), out, starts, columns, values, x, rows);
}

KERNEL float sum_of_group(item it, float* shared, float value) {
  value = it.reduce_lanes(value, sum_of{});
  if (it.lane() == 0) shared[it.sub_group()] = value;
  it.barrier();
  float sum = 0;
  for (int k = it.lane(); k < group_items / it.lanes(); k += it.lanes()) sum += shared[k];
  return it.reduce_lanes(sum, sum_of{});
}
KERNEL void normalise_row(item it, float* shared, float* out, const float* in, const float* gain, const float* bias,
                          int width) {
  in += it.group() * width;
  out += it.group() * width;
  float sum = 0, squares = 0;
  for (int x = it.id(); x < width; x += group_items) sum += in[x];
  const float mean = sum_of_group(it, shared, sum) / static_cast<float>(width);
  for (int x = it.id(); x < width; x += group_items) squares += (in[x] - mean) * (in[x] - mean);
  const float variance = sum_of_group(it, shared + group_items, squares) / static_cast<float>(width);
  assert(variance >= 0);
  const float scale = 1 / sqrtf(variance + variance_floor);
  for (int x = it.id(); x < width; x += group_items) out[x] = (in[x] - mean) * scale * gain[x] + bias[x];
}
inline void layer_norm(float* out, const float* in, const float* gain, const float* bias, int rows, int width) {
  in_groups<normalise_row, group_items, float, 2 * group_items>(rows, out, in, gain, bias, width);
}

/// `size` is a multiple of the group's.
KERNEL void convolve_tile(item it, float* tile, float* out, const float* in, const float* taps, int size) {
  const int start = it.group() * group_items;
  assert(start < size);
  for (int k = it.id(); k < group_items + filter_taps - 1; k += group_items) {
    const int from = start + k - filter_taps / 2;
    tile[k] = from >= 0 && from < size ? in[from] : 0;
  }
  it.barrier();
  float sum = 0;
  for (int k = 0; k < filter_taps; ++k) sum += tile[it.id() + k] * taps[k];
  out[start + it.id()] = sum;
}
inline void convolve(float* out, const float* in, const float* taps, int size) {
  in_groups<convolve_tile, group_items, float, group_items + filter_taps>(size / group_items, out, in, taps, size);
}

KERNEL void count_share(item it, unsigned* own, unsigned* counts, const unsigned* words, int share) {
  own[it.id()] = 0;
  it.barrier();
  assert(share % group_items == 0);
  for (int i = it.id(); i < share; i += group_items) {
    const unsigned word = words[it.group() * share + i];
    for (int shift = 0; shift < 32; shift += 8) add_atomically(own[word >> shift & 255], 1U);
  }
  it.barrier();
  add_atomically(counts[it.id()], own[it.id()]);
}
inline void count_bytes(unsigned* counts, const unsigned* words, int size) {
  constexpr int share = 32 * group_items;
  in_groups<count_share, histogram_bins, unsigned, histogram_bins>(size / share, counts, words, share);
}

constexpr int tile_side = 16;

KERNEL void multiply_tile(item it, float* shared, float* c, const float* a, const float* b, int n) {
  float *left = shared, *right = shared + group_items;
  const int x = it.id() % tile_side, y = it.id() / tile_side, tiles = n / tile_side;
  const int row = it.group() / tiles * tile_side + y, column = it.group() % tiles * tile_side + x;
  assert(row < n);
  float sum = 0;
  for (int start = 0; start < n; start += tile_side) {
    left[it.id()] = a[row * n + start + x];
    right[it.id()] = b[(start + y) * n + column];
    it.barrier();
    for (int k = 0; k < tile_side; ++k) sum += left[y * tile_side + k] * right[k * tile_side + x];
    it.barrier();
  }
  c[row * n + column] = sum;
}
inline void multiply(float* c, const float* a, const float* b, int n) {
  in_groups<multiply_tile, group_items, float, 2 * group_items>(n * n / group_items, c, a, b, n);
}

KERNEL void transpose_tile(item it, float* tile, float* out, const float* in, int n) {
  const int x = it.id() % 32, top = it.group() / (n / 32) * 32, left = it.group() % (n / 32) * 32;
  assert(top < n);
  for (int y = 0; y < 32; y += 8) tile[(y + it.id() / 32) * 33 + x] = in[(top + y + it.id() / 32) * n + left + x];
  it.barrier();
  for (int y = 0; y < 32; y += 8) out[(left + y + it.id() / 32) * n + top + x] = tile[x * 33 + y + it.id() / 32];
}
inline void transpose(float* out, const float* in, int n) {
  in_groups<transpose_tile, group_items, float, 32 * 33>(n / 32 * (n / 32), out, in, n);
}

/// Needleman and Wunsch's scores, for one tile of a diagonal. `scores` has a further row and column at its start.
KERNEL void align_tile(item it, int* tile, int* scores, const int* likeness, int n, int diagonal, int first) {
  constexpr int row = tile_side + 1;
  const int top = (first + it.group()) * tile_side, left = diagonal * tile_side - top, x = it.id();
  assert(left >= 0);
  int* gains = tile + row * row;
  scores += top * (n + 1) + left;
  for (int y = 0; y < tile_side; ++y) gains[y * tile_side + x] = likeness[(top + y) * n + left + x];
  if (x == 0) tile[0] = scores[0];
  tile[x + 1] = scores[x + 1];
  tile[(x + 1) * row] = scores[(x + 1) * (n + 1)];
  it.barrier();
  for (int front = 0; front < 2 * tile_side - 1; ++front) {
    if (const int y = front - x; y >= 0 && y < tile_side) {
      const int above = tile[y * row + x + 1], before = tile[(y + 1) * row + x];
      const int gap = (above > before ? above : before) - gap_penalty;
      const int match = tile[y * row + x] + gains[y * tile_side + x];
      tile[(y + 1) * row + x + 1] = match > gap ? match : gap;
    }
    it.barrier();
  }
  for (int y = 1; y <= tile_side; ++y) scores[y * (n + 1) + x + 1] = tile[y * row + x + 1];
}
inline void align(int* scores, const int* likeness, int n) {
  constexpr int shared = (tile_side + 1) * (tile_side + 1) + tile_side * tile_side;
  for (int tiles = n / tile_side, diagonal = 0; diagonal < 2 * tiles - 1; ++diagonal) {
    const int first = diagonal < tiles ? 0 : diagonal - tiles + 1;
    in_groups<align_tile, tile_side, int, shared>(diagonal + 1 - 2 * first, scores, likeness, n, diagonal, first);
  }
}

/// Stockham's Fourier transform of one row. Its real parts come first, and then the imaginary ones.
KERNEL void transform_row(item it, float* shared, float* out, const float* in) {
  constexpr int n = transform_length, half = n / 2;
  const int j = it.id();
  assert(j < half);
  for (int k = j; k < 2 * n; k += half) shared[k] = in[it.group() * 2 * n + k];
  for (int span = 1; span < n; span *= 2) {
    const int k = j & (span - 1), to = 2 * j - k;
    const float angle = -pi * static_cast<float>(k) / static_cast<float>(span), c = cosf(angle), s = sinf(angle);
    it.barrier();
    const float re = shared[j], im = shared[n + j];
    const float turned_re = shared[j + half] * c - shared[n + j + half] * s;
    const float turned_im = shared[j + half] * s + shared[n + j + half] * c;
    it.barrier();
    shared[to] = re + turned_re;
    shared[n + to] = im + turned_im;
    shared[to + span] = re - turned_re;
    shared[n + to + span] = im - turned_im;
  }
  it.barrier();
  for (int k = j; k < 2 * n; k += half) out[it.group() * 2 * n + k] = shared[k];
}
inline void transform(float* out, const float* in, int rows) {
  in_groups<transform_row, transform_length / 2, float, 2 * transform_length>(rows, out, in);
}

} // namespace
