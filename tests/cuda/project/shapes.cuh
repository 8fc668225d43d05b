#pragma once

extern __device__ int scale;
__device__ int area(int side);
