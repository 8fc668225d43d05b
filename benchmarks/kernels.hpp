// The bodies of the plain kernels. Ferry's lambdas, the CUDA kernels and the host's checks all call these.
#pragma once

#include <cmath>
#include <cstddef>

#ifdef __CUDACC__
#define BODY __host__ __device__ inline
#else
#define BODY inline
#endif

namespace body {

using std::size_t;

BODY float triad(size_t i, const float* a, const float* b, float factor) { return a[i] + factor * b[i]; }

/// A periodic filter along rows of `n`.
BODY float filter(size_t i, const float* in, const float* taps, size_t n) {
  const size_t row = i / n, x = i % n;
  float sum = 0;
  for (size_t k = 0; k < 16; ++k) sum += taps[k] * in[row * n + (x + k) % n];
  return sum;
}

/// Five points; `in` has a border of one.
BODY float heat(size_t y, size_t x, const float* in, size_t width) {
  const size_t at = (y + 1) * width + x + 1;
  return 0.5F * in[at] + 0.125F * (in[at - 1] + in[at + 1] + in[at - width] + in[at + width]);
}

/// Seven points in a cube; `now` has a border of one, and `before` has none.
BODY float wave(size_t z, size_t y, size_t x, const float* now, const float* before, size_t side) {
  const size_t row = side + 2, plane = row * row, at = (z + 1) * plane + (y + 1) * row + x + 1;
  const float around = now[at - 1] + now[at + 1] + now[at - row] + now[at + row] + now[at - plane] + now[at + plane];
  return 2 * now[at] - before[(z * side + y) * side + x] + 0.25F * (around - 6 * now[at]);
}

/// One row of a matrix in compressed rows.
BODY float sparse_row(size_t row, const int* starts, const int* columns, const float* values, const float* x) {
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
  return sum;
}

struct alignas(16) particle {
  float x, y, z, mass;
};

/// The strength of the pull on one particle.
BODY float pull(size_t i, const particle* all, size_t n) {
  const particle own = all[i];
  float x = 0, y = 0, z = 0;
  for (size_t j = 0; j < n; ++j) {
    const particle other = all[j];
    const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    const float square = dx * dx + dy * dy + dz * dz + 1, scale = other.mass / (square * sqrtf(square));
    x += scale * dx;
    y += scale * dy;
    z += scale * dz;
  }
  return sqrtf(x * x + y * y + z * z);
}

/// Black and Scholes's price of a European call.
BODY float call_price(size_t i, const float* spot, const float* strike, float years, float rate, float volatility) {
  const float s = spot[i] + 1, k = strike[i] + 1, spread = volatility * sqrtf(years);
  const float d = (logf(s / k) + rate * years) / spread + 0.5F * spread;
  return 0.5F * (s * erfcf(-0.70710678F * d) - k * expf(-rate * years) * erfcf(-0.70710678F * (d - spread)));
}

/// A matrix of rows of `width`, plus a vector along each axis.
BODY float broadcast(size_t i, const float* matrix, const float* by_row, const float* by_column, size_t width) {
  return matrix[i] * by_row[i / width] + by_column[i % width];
}

} // namespace body

#undef BODY

namespace by_cuda {

using std::size_t;

void triad(float* out, const float* a, const float* b, float factor, size_t count);
void filter(float* out, const float* in, const float* taps, size_t n, size_t count);
void heat(float* out, const float* in, size_t side);
void wave(float* out, const float* now, const float* before, size_t side);
void sparse_product(float* out, const int* starts, const int* columns, const float* values, const float* x,
                    size_t rows);
void pull(float* out, const body::particle* all, size_t n);
void call_prices(float* out, const float* spot, const float* strike, float years, float rate, float volatility,
                 size_t n);
void broadcast(float* out, const float* matrix, const float* by_row, const float* by_column, size_t width,
               size_t count);

} // namespace by_cuda
