// IEEE's half precision.
#pragma once

#include <ferry_cuda/narrowing.h>

#define FERRY_ONE __half
#define FERRY_TWO __half2
#define FERRY_RAW __half_raw
#define FERRY_TWO_RAW __half2_raw
#define FERRY_NAME(before, after) before##half##after
#define FERRY_WIDEN(bits) float(__builtin_bit_cast(_Float16, bits))
#define FERRY_NARROW(x) __builtin_bit_cast(unsigned short, _Float16(x))
#include <ferry_cuda/narrow_float.h>

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;

FERRY_CUDA_BOTH __half2 __half2half2(__half a) { return {a, a}; }

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
