// Complex numbers as CUDA's vectors of two.
#pragma once

#include <vector_types.h>

#include <math.h>

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define FERRY_CUDA_COMPLEX(C, T, f)                                                                                    \
  FERRY_CUDA_BOTH C make_##C(T real, T imaginary) { return make_##T##2(real, imaginary); }                             \
  FERRY_CUDA_BOTH T cuCreal##f(C a) { return a.x; }                                                                    \
  FERRY_CUDA_BOTH T cuCimag##f(C a) { return a.y; }                                                                    \
  FERRY_CUDA_BOTH T cuCabs##f(C a) { return hypot##f(a.x, a.y); }                                                      \
  FERRY_CUDA_BOTH C cuConj##f(C a) { return make_##C(a.x, -a.y); }                                                     \
  FERRY_CUDA_BOTH C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); }                                     \
  FERRY_CUDA_BOTH C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); }                                     \
  FERRY_CUDA_BOTH C cuCmul##f(C a, C b) { return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }             \
  FERRY_CUDA_BOTH C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }                                 \
  FERRY_CUDA_BOTH C cuCdiv##f(C a, C b) {                                                                              \
    const T scale = fabs##f(b.x) + fabs##f(b.y);                                                                       \
    const C unit = make_##C(b.x / scale, -b.y / scale), top = cuCmul##f(a, unit);                                      \
    const T bottom = scale * (unit.x * unit.x + unit.y * unit.y);                                                      \
    return make_##C(top.x / bottom, top.y / bottom);                                                                   \
  }
FERRY_CUDA_COMPLEX(cuFloatComplex, float, f)
FERRY_CUDA_COMPLEX(cuDoubleComplex, double, )
#undef FERRY_CUDA_COMPLEX

FERRY_CUDA_BOTH cuComplex make_cuComplex(float real, float imaginary) { return make_float2(real, imaginary); }
FERRY_CUDA_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
FERRY_CUDA_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_float2((float)a.x, (float)a.y); }
