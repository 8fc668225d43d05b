// The plain kernels in CUDA: one index for each thread, blocks of 256, and every pointer restricted.
#include "kernels.hpp"

namespace {

using output = float* __restrict__;
using input = const float* __restrict__;

__device__ size_t own_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }
unsigned blocks(size_t count) { return (count + 255) / 256; }

__global__ void triad_kernel(output out, input a, input b, float factor, size_t count) {
  if (const size_t i = own_index(); i < count) out[i] = body::triad(i, a, b, factor);
}

__global__ void filter_kernel(output out, input in, input taps, size_t n, size_t count) {
  if (const size_t i = own_index(); i < count) out[i] = body::filter(i, in, taps, n);
}

__global__ void heat_kernel(output out, input in, size_t side) {
  if (const size_t x = own_index(), y = blockIdx.y; x < side) out[y * side + x] = body::heat(y, x, in, side + 2);
}

__global__ void wave_kernel(output out, input now, input before, size_t side) {
  if (const size_t x = own_index(), y = blockIdx.y, z = blockIdx.z; x < side)
    out[(z * side + y) * side + x] = body::wave(z, y, x, now, before, side);
}

__global__ void sparse_kernel(output out, const int* __restrict__ starts, const int* __restrict__ columns, input values,
                              input x, size_t rows) {
  if (const size_t i = own_index(); i < rows) out[i] = body::sparse_row(i, starts, columns, values, x);
}

__global__ void pull_kernel(output out, const body::particle* __restrict__ all, size_t n) {
  if (const size_t i = own_index(); i < n) out[i] = body::pull(i, all, n);
}

__global__ void price_kernel(output out, input spot, input strike, float years, float rate, float volatility,
                             size_t n) {
  if (const size_t i = own_index(); i < n) out[i] = body::call_price(i, spot, strike, years, rate, volatility);
}

__global__ void broadcast_kernel(output out, input matrix, input by_row, input by_column, size_t width, size_t count) {
  if (const size_t i = own_index(); i < count) out[i] = body::broadcast(i, matrix, by_row, by_column, width);
}

} // namespace

void by_cuda::triad(float* out, const float* a, const float* b, float factor, size_t count) {
  triad_kernel<<<blocks(count), 256>>>(out, a, b, factor, count);
}
void by_cuda::filter(float* out, const float* in, const float* taps, size_t n, size_t count) {
  filter_kernel<<<blocks(count), 256>>>(out, in, taps, n, count);
}
void by_cuda::heat(float* out, const float* in, size_t side) {
  heat_kernel<<<dim3(blocks(side), side), 256>>>(out, in, side);
}
void by_cuda::wave(float* out, const float* now, const float* before, size_t side) {
  wave_kernel<<<dim3(blocks(side), side, side), 256>>>(out, now, before, side);
}
void by_cuda::sparse_product(float* out, const int* starts, const int* columns, const float* values, const float* x,
                             size_t rows) {
  sparse_kernel<<<blocks(rows), 256>>>(out, starts, columns, values, x, rows);
}
void by_cuda::pull(float* out, const body::particle* all, size_t n) { pull_kernel<<<blocks(n), 256>>>(out, all, n); }
void by_cuda::call_prices(float* out, const float* spot, const float* strike, float years, float rate, float volatility,
                          size_t n) {
  price_kernel<<<blocks(n), 256>>>(out, spot, strike, years, rate, volatility, n);
}
void by_cuda::broadcast(float* out, const float* matrix, const float* by_row, const float* by_column, size_t width,
                        size_t count) {
  broadcast_kernel<<<blocks(count), 256>>>(out, matrix, by_row, by_column, width, count);
}
