// bfloat16: the upper half of a `float`.
#pragma once

#include <cuda_fp16.h>

namespace ferry_cuda {
FERRY_CUDA_BOTH unsigned short upper_half_of(float x) {
  const unsigned bits = __builtin_bit_cast(unsigned, x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
} // namespace ferry_cuda

#define FERRY_ONE __nv_bfloat16
#define FERRY_TWO __nv_bfloat162
#define FERRY_RAW __nv_bfloat16_raw
#define FERRY_TWO_RAW __nv_bfloat162_raw
#define FERRY_NAME(before, after) before##bfloat16##after
#define FERRY_WIDEN(bits) __builtin_bit_cast(float, unsigned(bits) << 16)
#define FERRY_NARROW(x) ferry_cuda::upper_half_of(x)
#include <ferry_cuda/narrow_float.h>

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

FERRY_CUDA_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return {a, a}; }

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
