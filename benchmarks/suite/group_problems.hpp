// The data for the kernels of group_kernels.hpp, or for the loops of group_loops.hpp.
#pragma once

#include "shapes.hpp"
#include "workload.hpp"

namespace {

/// A matrix in compressed rows of `shortest` entries and more, within a band.
struct sparse_matrix {
  sparse_matrix(suite::workload& w, int rows, int shortest) {
    constexpr int band = 4096;
    std::vector<int> ends{0}, places;
    for (const int length : w.random_values(rows, shortest, 3 * shortest)) ends.push_back(ends.back() + length);
    for (int row = 0; row < rows; ++row)
      for (int k = ends[row]; k < ends[row + 1]; ++k)
        places.push_back(row + static_cast<int>(suite::scrambled(k) % band));
    starts = w.array(ends);
    columns = w.array(places);
    values = w.random(ends.back(), -1.F, 1.F);
    x = w.random(rows + band, -1.F, 1.F);
  }

  const int *starts, *columns;
  const float *values, *x;
};

inline void set_up_softmax(suite::workload& w) {
  const int rows = w.size(32768, 1024), width = 784;
  const float* in = w.random(rows * width, -4.F, 4.F);
  float* out = w.result<float>(rows * width, 1e-6);
  w.run = [=] { softmax(out, in, rows, width); };
}

inline void set_up_long_rows(suite::workload& w) {
  const int rows = w.size(1 << 17, 1 << 13);
  const sparse_matrix m(w, rows, 64);
  float* out = w.result<float>(rows, 1e-4);
  w.run = [=] { long_sparse_rows(out, m.starts, m.columns, m.values, m.x, rows); };
}

inline void set_up_layer_norm(suite::workload& w) {
  const int rows = w.size(12288, 512), width = 2048;
  const float *in = w.random(rows * width, -1.F, 3.F), *gain = w.random(width, 0.F, 2.F);
  const float* bias = w.random(width, -1.F, 1.F);
  float* out = w.result<float>(rows * width, 1e-4);
  w.run = [=] { layer_norm(out, in, gain, bias, rows, width); };
}

inline void set_up_convolution(suite::workload& w) {
  const int size = w.size(1 << 24, 1 << 20);
  const float *in = w.random(size, -1.F, 1.F), *taps = w.random(filter_taps, -1.F, 1.F);
  float* out = w.result<float>(size, 1e-4);
  w.run = [=] { convolve(out, in, taps, size); };
}

inline void set_up_histogram(suite::workload& w) {
  const int size = w.size(1 << 25, 1 << 19);
  const unsigned* words = w.array(size, suite::scrambled);
  auto* counts = w.result<unsigned>(histogram_bins);
  w.run = [=] { count_bytes(counts, words, size); };
}

inline void set_up_matrix_product(suite::workload& w) {
  const int n = w.size(1536, 256);
  const float *a = w.random(n * n, -1.F, 1.F), *b = w.random(n * n, -1.F, 1.F);
  float* c = w.result<float>(n * n, 1e-3);
  w.run = [=] { multiply(c, a, b, n); };
}

inline void set_up_transpose(suite::workload& w) {
  const int n = w.size(4800, 1440);
  const float* in = w.random(n * n, -1.F, 1.F);
  float* out = w.result<float>(n * n);
  w.run = [=] { transpose(out, in, n); };
}

inline void set_up_alignment(suite::workload& w) {
  const int n = w.size(4096, 1024);
  const int* likeness = w.random(n * n, -4, 8);
  std::vector<int> edges(static_cast<std::size_t>(n + 1) * (n + 1));
  for (int i = 0, left = 0; i <= n; ++i, left += n + 1) edges[i] = edges[left] = -i * gap_penalty;
  int* scores = w.result(edges);
  w.run = [=] { align(scores, likeness, n); };
}

inline void set_up_transform(suite::workload& w) {
  const int rows = w.size(16384, 512), size = rows * 2 * transform_length;
  const float* in = w.random(size, -1.F, 1.F);
  float* out = w.result<float>(size, 1e-3);
  w.run = [=] { transform(out, in, rows); };
}

} // namespace
