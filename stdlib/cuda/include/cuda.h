// Many programs include this and use only the runtime. Ferry has none of the driver's API.
#pragma once

#include <cuda_runtime_api.h>

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION CUDART_VERSION

int cuInit(unsigned) FERRY_CUDA_LACKS("the driver API");
