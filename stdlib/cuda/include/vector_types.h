// `float4` and its like, with their `make_` functions, and `dim3`.
#pragma once

#include <host_defines.h>

// clang-format off
#define FERRY_CUDA_VECTORS(name, T)                                                                    \
  typedef struct name##1 { T x; } name##1;                                                             \
  typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;                                 \
  typedef struct name##3 { T x, y, z; } name##3;                                                       \
  typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4;      \
  FERRY_CUDA_BOTH name##1 make_##name##1(T x) { name##1 v = {x}; return v; }                           \
  FERRY_CUDA_BOTH name##2 make_##name##2(T x, T y) { name##2 v = {x, y}; return v; }                   \
  FERRY_CUDA_BOTH name##3 make_##name##3(T x, T y, T z) { name##3 v = {x, y, z}; return v; }           \
  FERRY_CUDA_BOTH name##4 make_##name##4(T x, T y, T z, T w) { name##4 v = {x, y, z, w}; return v; }

#define FERRY_CUDA_WIDE_VECTOR(name, T, bytes)                                                         \
  typedef struct __align__(bytes) name##4_##bytes##a { T x, y, z, w; } name##4_##bytes##a;             \
  FERRY_CUDA_BOTH name##4_##bytes##a make_##name##4_##bytes##a(T x, T y, T z, T w) {                   \
    name##4_##bytes##a v = {x, y, z, w};                                                               \
    return v;                                                                                          \
  }
#define FERRY_CUDA_WIDE_VECTORS(name, T)                                                               \
  FERRY_CUDA_VECTORS(name, T) FERRY_CUDA_WIDE_VECTOR(name, T, 16) FERRY_CUDA_WIDE_VECTOR(name, T, 32)

FERRY_CUDA_VECTORS(char, signed char)
FERRY_CUDA_VECTORS(uchar, unsigned char)
FERRY_CUDA_VECTORS(short, short)
FERRY_CUDA_VECTORS(ushort, unsigned short)
FERRY_CUDA_VECTORS(int, int)
FERRY_CUDA_VECTORS(uint, unsigned)
FERRY_CUDA_VECTORS(float, float)
FERRY_CUDA_WIDE_VECTORS(long, long)
FERRY_CUDA_WIDE_VECTORS(ulong, unsigned long)
FERRY_CUDA_WIDE_VECTORS(longlong, long long)
FERRY_CUDA_WIDE_VECTORS(ulonglong, unsigned long long)
FERRY_CUDA_WIDE_VECTORS(double, double)
// clang-format on

#undef FERRY_CUDA_VECTORS
#undef FERRY_CUDA_WIDE_VECTOR
#undef FERRY_CUDA_WIDE_VECTORS

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  __host__ __device__ constexpr dim3(unsigned wide = 1, unsigned high = 1, unsigned deep = 1)
      : x(wide), y(high), z(deep) {}
  __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;
