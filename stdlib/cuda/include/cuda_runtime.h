// The runtime, and in CUDA source all that a kernel may call. ferry-cuda includes it first. Programs test its guard.
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include <host_defines.h>

#ifdef __CUDA__
// The standard's headers must find the device's overloads declared.
#include <ferry_cuda/c_library.h>
#endif

#include <cuda_runtime_api.h>

#ifdef __cplusplus
#include <ferry_cuda/overloads.h>
#endif

#ifdef __CUDA__
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <new>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <utility>

#include <ferry_cuda/atomics.h>
#include <ferry_cuda/integers.h>
#include <ferry_cuda/maths.h>
#include <ferry_cuda/rounding.h>
#include <ferry_cuda/textures.h>
#include <ferry_cuda/threads.h>
#endif

#endif
