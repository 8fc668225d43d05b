// The work of group_kernels.hpp as it is written for a CPU.
#pragma once

#include "shapes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace {

inline void softmax(float* out, const float* in, int rows, int width) {
#pragma omp parallel for
  for (int start = 0; start < rows * width; start += width) {
    float largest = -1e30F, sum = 0;
#pragma omp simd reduction(max : largest)
    for (int x = start; x < start + width; ++x) largest = fmaxf(largest, in[x]);
#pragma omp simd reduction(+ : sum)
    for (int x = start; x < start + width; ++x) sum += out[x] = expf(in[x] - largest);
    for (int x = start; x < start + width; ++x) out[x] /= sum;
  }
}

inline void long_sparse_rows(float* out, const int* starts, const int* columns, const float* values, const float* x,
                             int rows) {
#pragma omp parallel for
  for (int row = 0; row < rows; ++row) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
    out[row] = sum;
  }
}

inline void layer_norm(float* out, const float* in, const float* gain, const float* bias, int rows, int width) {
#pragma omp parallel for
  for (int start = 0; start < rows * width; start += width) {
    float sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum)
    for (int x = 0; x < width; ++x) sum += in[start + x];
    const float mean = sum / static_cast<float>(width);
#pragma omp simd reduction(+ : squares)
    for (int x = 0; x < width; ++x) squares += (in[start + x] - mean) * (in[start + x] - mean);
    const float scale = 1 / sqrtf(squares / static_cast<float>(width) + variance_floor);
    for (int x = 0; x < width; ++x) out[start + x] = (in[start + x] - mean) * scale * gain[x] + bias[x];
  }
}

inline void convolve(float* out, const float* in, const float* taps, int size) {
  constexpr int reach = filter_taps / 2;
  const auto sum_taps = [=](int i, int first, int last) {
    float sum = 0;
    for (int k = first; k < last; ++k) sum += in[i + k - reach] * taps[k];
    out[i] = sum;
  };
#pragma omp parallel for simd
  for (int i = reach; i < size - reach; ++i) sum_taps(i, 0, filter_taps);
  for (int i = 0; i < reach; ++i) {
    sum_taps(i, reach - i, filter_taps);
    sum_taps(size - 1 - i, 0, reach + 1 + i);
  }
}

inline void count_bytes(unsigned* counts, const unsigned* words, int size) {
#pragma omp parallel for reduction(+ : counts[ : histogram_bins])
  for (int i = 0; i < size; ++i)
    for (int shift = 0; shift < 32; shift += 8) ++counts[words[i] >> shift & 255];
}

inline void multiply(float* c, const float* a, const float* b, int n) {
#pragma omp parallel for
  for (int row = 0; row < n * n; row += n) {
    std::fill_n(c + row, n, 0);
    for (int k = 0; k < n; ++k)
#pragma omp simd
      for (int x = 0; x < n; ++x) c[row + x] += a[row + k] * b[k * n + x];
  }
}

inline void transpose(float* out, const float* in, int n) {
  constexpr int side = 16;
#pragma omp parallel for
  for (int top = 0; top < n; top += side)
    for (int left = 0; left < n; left += side)
      for (int x = left; x < left + side; ++x)
        for (int y = top; y < top + side; ++y) out[x * n + y] = in[y * n + x];
}

inline void align(int* scores, const int* likeness, int n) {
  constexpr int side = 64;
  for (int diagonal = 0; diagonal < 2 * n - side; diagonal += side)
#pragma omp parallel for
    for (int top = std::max(0, diagonal - n + side); top <= std::min(diagonal, n - side); top += side)
      for (int y = top; y < top + side; ++y)
        for (int x = diagonal - top; x < diagonal - top + side; ++x) {
          const int above = y * (n + 1) + x + 1, own = above + n + 1;
          scores[own] =
              std::max(scores[above - 1] + likeness[y * n + x], std::max(scores[above], scores[own - 1]) - gap_penalty);
        }
}

inline void transform(float* out, const float* in, int rows) {
  constexpr int n = transform_length, half = n / 2;
  // The turn of element `k` in the pass of some span is at `span + k`.
  std::array<float, n> cosines{}, sines{};
  for (int span = 1; span < n; span *= 2)
    for (int k = 0; k < span; ++k) {
      const float angle = -pi * static_cast<float>(k) / static_cast<float>(span);
      cosines[span + k] = cosf(angle);
      sines[span + k] = sinf(angle);
    }
#pragma omp parallel for
  for (int start = 0; start < rows * 2 * n; start += 2 * n) {
    float spare[2][2 * n];
    const float* from = in + start;
    for (int span = 1, pass = 0; span < n; span *= 2, ++pass) {
      float* to = span == half ? out + start : spare[pass % 2];
      for (int first = 0; first < half; first += span)
#pragma omp simd
        for (int k = 0; k < span; ++k) {
          const int j = first + k, place = j + first;
          const float re = from[j + half] * cosines[span + k] - from[n + j + half] * sines[span + k];
          const float im = from[j + half] * sines[span + k] + from[n + j + half] * cosines[span + k];
          to[place] = from[j] + re;
          to[n + place] = from[n + j] + im;
          to[place + span] = from[j] - re;
          to[n + place + span] = from[n + j] - im;
        }
      from = to;
    }
  }
}

} // namespace
