#include "shapes.cuh"

__device__ int scale = 3;
__device__ int area(int side) { return scale * side * side; }
