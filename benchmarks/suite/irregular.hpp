// The flat kernels whose addresses or branches depend on their data.
#pragma once

#include "group_problems.hpp"

#include <algorithm>
#include <cassert>

namespace {

KERNEL void sparse_row(int row, float* out, const int* starts, const int* columns, const float* values,
                       const float* x) {
  assert(starts[row] <= starts[row + 1]);
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
  out[row] = sum;
}
inline void set_up_short_rows(suite::workload& w) {
  const int rows = w.size(1 << 21, 1 << 17);
  const sparse_matrix m(w, rows, 4);
  float* out = w.result<float>(rows, 1e-5);
  w.run = [=] { for_each<sparse_row>(rows, out, m.starts, m.columns, m.values, m.x); };
}

KERNEL unsigned rotated(unsigned x, int by) { return x << by | x >> (32 - by); }
/// A multiply-and-rotate hash of a string of bytes.
KERNEL void hash_key(int i, unsigned* hashes, const unsigned char* text, const int* starts) {
  assert(starts[i] <= starts[i + 1]);
  unsigned hash = 0x9747B28C;
  int k = starts[i];
  for (; k + 4 <= starts[i + 1]; k += 4) {
    const unsigned word = text[k] | text[k + 1] << 8 | text[k + 2] << 16 | static_cast<unsigned>(text[k + 3]) << 24;
    hash = rotated(hash ^ rotated(word * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
  }
  for (; k < starts[i + 1]; ++k) hash = (hash ^ text[k]) * 0x01000193;
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hashes[i] = hash ^ hash >> 13;
}
inline void set_up_hashing(suite::workload& w) {
  const int n = w.size(1 << 21, 1 << 16);
  std::vector<int> ends{0};
  for (const int length : w.random_values(n, 4, 40)) ends.push_back(ends.back() + length);
  const int* starts = w.array(ends);
  const unsigned char* text = w.random<unsigned char>(ends.back(), 32, 127);
  auto* hashes = w.result<unsigned>(n);
  w.run = [=] { for_each<hash_key>(n, hashes, text, starts); };
}

/// Open addressing; 0 marks an empty slot.
KERNEL void probe(int i, int* places, const unsigned* table, const unsigned* keys, unsigned slots) {
  assert(keys[i] != 0);
  unsigned slot = keys[i] * 0x9E3779B1 % slots;
  while (table[slot] != keys[i] && table[slot] != 0) slot = slot + 1 == slots ? 0 : slot + 1;
  places[i] = table[slot] == 0 ? -1 : static_cast<int>(slot);
}
inline void set_up_hash_table(suite::workload& w) {
  const int n = w.size(1 << 23, 1 << 18);
  const unsigned slots = n / 2 + 1;
  std::vector<unsigned> filled(slots);
  for (unsigned key = 1; key < slots; key += 1 + suite::scrambled(key) % 2) {
    unsigned slot = key * 0x9E3779B1 % slots;
    while (filled[slot] != 0) slot = (slot + 1) % slots;
    filled[slot] = key;
  }
  const unsigned *table = w.array(filled), *keys = w.random(n, 1U, slots);
  int* places = w.result<int>(n);
  w.run = [=] { for_each<probe>(n, places, table, keys, slots); };
}

constexpr int table_channels = 5;
/// Cross sections: a search in the table of each of a material's nuclides, and an interpolation there.
KERNEL void look_up(int i, double* totals, const double* wanted, const double* energies, const double* sections,
                    int points, int nuclides) {
  assert(wanted[i] >= 0);
  double sums[table_channels] = {};
  for (int nuclide = i % 4; nuclide < nuclides; nuclide += 4) {
    int low = nuclide * points, high = low + points - 1;
    while (high - low > 1) {
      const int middle = low + (high - low) / 2;
      if (energies[middle] > wanted[i])
        high = middle;
      else
        low = middle;
    }
    const double share = (wanted[i] - energies[low]) / (energies[high] - energies[low]);
    for (int k = 0; k < table_channels; ++k)
      sums[k] += (1 - share) * sections[low * table_channels + k] + share * sections[high * table_channels + k];
  }
  double largest = 0;
  for (const double sum : sums) largest = sum > largest ? sum : largest;
  totals[i] = largest;
}
inline void set_up_table_look_up(suite::workload& w) {
  const int n = w.size(1 << 20, 1 << 14), points = 5000, nuclides = 32;
  const double* energies =
      w.array(points * nuclides, [=](int i) { return i % points + suite::scrambled(i) * 0x1p-33; });
  const double *sections = w.random(points * nuclides * table_channels, 0.0, 1.0),
               *wanted = w.random(n, 1.0, points - 1.0);
  auto* totals = w.result<double>(n, 1e-9);
  w.run = [=] { for_each<look_up>(n, totals, wanted, energies, sections, points, nuclides); };
}

constexpr int most_queens = 16;
/// Counts the boards of `n` queens whose first `given` rows are the digits of `i`.
KERNEL void place_queens(int i, unsigned* counts, int n, int given) {
  assert(n <= most_queens);
  const unsigned whole_row = (1U << n) - 1;
  unsigned columns[most_queens], left[most_queens], right[most_queens], open[most_queens], count = 0;
  columns[0] = left[0] = right[0] = 0;
  for (int row = 0, digits = i; row < given; ++row, digits /= n) {
    const unsigned queen = 1U << digits % n;
    if ((queen & (columns[0] | left[0] | right[0])) != 0) return;
    columns[0] |= queen;
    left[0] = (left[0] | queen) << 1;
    right[0] = (right[0] | queen) >> 1;
  }
  open[0] = whole_row & ~(columns[0] | left[0] | right[0]);
  for (int depth = 0; depth >= 0;) {
    if (open[depth] == 0) {
      --depth;
      continue;
    }
    const unsigned queen = open[depth] & -open[depth];
    open[depth] ^= queen;
    if (given + depth + 1 == n) {
      ++count;
      continue;
    }
    columns[depth + 1] = columns[depth] | queen;
    left[depth + 1] = (left[depth] | queen) << 1;
    right[depth + 1] = (right[depth] | queen) >> 1;
    ++depth;
    open[depth] = whole_row & ~(columns[depth] | left[depth] | right[depth]);
  }
  counts[i] = count;
}
inline void set_up_queens(suite::workload& w) {
  const int n = w.size(14, 11), given = w.size(5, 4);
  int starts = 1;
  for (int row = 0; row < given; ++row) starts *= n;
  auto* counts = w.result<unsigned>(starts);
  w.run = [=] { for_each<place_queens>(starts, counts, n, given); };
}

/// Shares a particle's charge among the four corners of its cell.
KERNEL void deposit(int i, float* charges, const float* xs, const float* ys, int n) {
  const int x = static_cast<int>(xs[i]), y = static_cast<int>(ys[i]);
  assert(x + 1 < n && y + 1 < n);
  const float right = xs[i] - static_cast<float>(x), below = ys[i] - static_cast<float>(y);
  add_atomically(charges[y * n + x], (1 - right) * (1 - below));
  add_atomically(charges[y * n + x + 1], right * (1 - below));
  add_atomically(charges[(y + 1) * n + x], (1 - right) * below);
  add_atomically(charges[(y + 1) * n + x + 1], right * below);
}
inline void set_up_deposition(suite::workload& w) {
  const int particles = w.size(1 << 22, 1 << 17), n = 1024;
  const float *xs = w.random(particles, 0.F, n - 2.F), *ys = w.random(particles, 0.F, n - 2.F);
  float* charges = w.result<float>(n * n, 1e-4);
  w.run = [=] { for_each<deposit>(particles, charges, xs, ys, n); };
}

} // namespace
