#include "shapes.cuh"

static __global__ void add_areas(int* total) { atomicAdd(total, area(threadIdx.x) + scale); }

extern "C" void sum_areas(int sides, int* total) { add_areas<<<1, sides>>>(total); }
