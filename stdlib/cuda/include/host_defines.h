// CUDA's keywords. Outside CUDA source, most stand for nothing.
#pragma once

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// The compiler knows the section's name; see compiler/cuda/Retarget.h.
#ifdef __CUDA_ARCH__
#define __managed__ __attribute__((device, section("ferry.managed")))
#else
#define __managed__ __attribute__((device))
#endif
#else
#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif
#define __global__
#define __shared__
#define __constant__
#define __managed__
#endif

#ifndef __forceinline__
#define __forceinline__ __inline__ __attribute__((always_inline))
#endif
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_align__(n) __attribute__((aligned(n)))
// A driver builds each kernel when its block's size is known.
#define __launch_bounds__(...)
#define __maxnreg__(n)
#define __grid_constant__
#define __device_builtin__
#define CUDARTAPI
#define CUDART_CB

/// These start the definitions in Ferry's own headers.
#define FERRY_CUDA_DEVICE static __inline__ __device__
#define FERRY_CUDA_BOTH static __inline__ __host__ __device__

/// Using such a function is a compile error that names the feature.
#ifdef __clang__
#define FERRY_CUDA_LACKS(feature) __attribute__((unavailable("Ferry does not support " feature)))
#else
#define FERRY_CUDA_LACKS(feature) __attribute__((error("Ferry does not support " feature)))
#endif

#ifdef __cplusplus
#define FERRY_CUDA_OR(value) = value
#else
#define FERRY_CUDA_OR(value)
#endif
