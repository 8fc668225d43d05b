// Ferry's own algorithms, built into the library for the types that Thrust and CUB bring them. All memory is the
// current device's.
#pragma once

#include <driver_types.h>

extern "C" {

/// A stable sort of unsigned keys, of four or eight bytes. `values` may be null.
cudaError_t ferry_cuda_sort(void* keys, size_t key_size, unsigned* values, size_t count);

/// Each sum includes its own element if `start` is null, and else starts from that in its place.
cudaError_t ferry_cuda_add_up(const unsigned* from, unsigned* to, size_t count, const unsigned* start);
}
