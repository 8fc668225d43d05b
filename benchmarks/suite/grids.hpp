// The flat kernels that stream through regular arrays.
#pragma once

#include "workload.hpp"

#include <cassert>

namespace {

KERNEL void triad(int i, float* out, const float* a, const float* b, float factor) {
  assert(a[i] < 2);
  out[i] = a[i] + factor * b[i];
}
inline void set_up_triad(suite::workload& w) {
  const int n = w.size(1 << 25, 1 << 22);
  const float *a = w.random(n, 0.F, 1.F), *b = w.random(n, 0.F, 1.F);
  float* out = w.result<float>(n, 1e-6);
  w.run = [=] { for_each<triad>(n, out, a, b, 3.F); };
}

/// Five points, with a source of heat and insulated edges.
KERNEL void conduct(int y, int x, float* next, const float* now, const float* power, int n, float rate) {
  const int at = y * n + x;
  assert(now[at] >= 0);
  const float around =
      now[y > 0 ? at - n : at] + now[y < n - 1 ? at + n : at] + now[x > 0 ? at - 1 : at] + now[x < n - 1 ? at + 1 : at];
  next[at] = now[at] + rate * (power[at] + around - 4 * now[at]);
}
inline void set_up_heat(suite::workload& w) {
  const int n = w.size(5000, 1500);
  const float *now = w.random(n * n, 0.F, 1.F), *power = w.random(n * n, 0.F, 1.F);
  float* next = w.result<float>(n * n, 1e-5);
  w.run = [=] { for_each_2d<conduct>(n, n, next, now, power, n, 0.2F); };
}

/// Thirteen points, along one column of a cube. The two outer layers stay.
KERNEL void propagate(int y, int x, double* next, const double* now, int n) {
  assert(n > 4);
  for (int z = 2; z < n - 2; ++z) {
    const int at = (z * n + y + 2) * n + x + 2;
    double sum = -7.5 * now[at];
    for (int k = 1; k <= 2; ++k)
      sum += (k == 1 ? 4.0 / 3 : -1.0 / 12) * (now[at - k] + now[at + k] + now[at - k * n] + now[at + k * n] +
                                               now[at - k * n * n] + now[at + k * n * n]);
    next[at] = now[at] + 0.1 * sum;
  }
}
inline void set_up_wave(suite::workload& w) {
  const int n = w.size(324, 100);
  const double* now = w.random(n * n * n, 0.0, 1.0);
  auto* next = w.result<double>(n * n * n, 1e-12);
  w.run = [=] { for_each_2d<propagate>(n - 4, n - 4, next, now, n); };
}

/// Streams and collides one cell of a periodic D3Q19 lattice. Each direction has its own array.
KERNEL void collide(int i, float* next, const float* now, int n, float rate) {
  constexpr int directions = 19;
  constexpr int ex[] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
  constexpr int ey[] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
  constexpr int ez[] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};
  const int cells = n * n * n, x = i % n, y = i / n % n, z = i / n / n;
  const auto wrapped = [n](int place) { return place < 0 ? n - 1 : place == n ? 0 : place; };
  float f[directions], density = 0, ux = 0, uy = 0, uz = 0;
  UNROLL
  for (int d = 0; d < directions; ++d) {
    f[d] = now[d * cells + (wrapped(z - ez[d]) * n + wrapped(y - ey[d])) * n + wrapped(x - ex[d])];
    density += f[d];
    ux += static_cast<float>(ex[d]) * f[d];
    uy += static_cast<float>(ey[d]) * f[d];
    uz += static_cast<float>(ez[d]) * f[d];
  }
  assert(density > 0);
  ux /= density;
  uy /= density;
  uz /= density;
  const float rest = 1 - 1.5F * (ux * ux + uy * uy + uz * uz);
  UNROLL
  for (int d = 0; d < directions; ++d) {
    const float along =
        static_cast<float>(ex[d]) * ux + static_cast<float>(ey[d]) * uy + static_cast<float>(ez[d]) * uz;
    const float weight = d == 0 ? 1.F / 3 : d < 7 ? 1.F / 18 : 1.F / 36;
    next[d * cells + i] = f[d] + rate * (weight * density * (rest + along * (3 + 4.5F * along)) - f[d]);
  }
}
inline void set_up_lattice_boltzmann(suite::workload& w) {
  const int n = w.size(120, 48), size = 19 * n * n * n;
  const float* now = w.random(size, 0.04F, 0.06F);
  float* next = w.result<float>(size, 1e-5);
  w.run = [=] { for_each<collide>(n * n * n, next, now, n, 1.2F); };
}

/// Floyd and Warshall's step. The pivot's own row and column do not change in it.
KERNEL void shorten(int y, int x, int* distances, int n, int pivot) {
  assert(pivot < n);
  const int through = distances[y * n + pivot] + distances[pivot * n + x];
  if (through < distances[y * n + x]) distances[y * n + x] = through;
}
inline void set_up_floyd_warshall(suite::workload& w) {
  const int n = w.size(1024, 256);
  int* distances = w.result(w.random_values(n * n, 1, 1000));
  w.run = [=] {
    for (int pivot = 0; pivot < n; ++pivot) for_each_2d<shorten>(n, n, distances, n, pivot);
  };
}

KERNEL void order_pair(int i, unsigned* keys, int run, int gap) {
  assert(gap < run);
  const int low = 2 * i - (i & (gap - 1));
  const unsigned a = keys[low], b = keys[low + gap];
  if ((a > b) == ((low & run) == 0)) {
    keys[low] = b;
    keys[low + gap] = a;
  }
}
inline void set_up_bitonic_sort(suite::workload& w) {
  const int n = w.size(1 << 22, 1 << 16);
  unsigned* keys = w.result(w.random_values(n, 0U, ~0U));
  w.run = [=] {
    for (int run = 2; run <= n; run *= 2)
      for (int gap = run / 2; gap > 0; gap /= 2) for_each<order_pair>(n / 2, keys, run, gap);
  };
}

} // namespace
