// The baselines with virtual calls and device `new`.
#pragma once

#include "baselines.hpp"

#include "../samples/path_tracer/layout.hpp"

namespace by_cuda {

/// Builds the path tracer's classes on the device. The result is for `trace`.
std::shared_ptr<void> make_world(const ball* balls, int count);
void trace(vec3* pixels, const void* world, const camera& view, int samples);

/// Each item appends the digits of a number to a vector of its own, and adds up their products with their places.
void sum_digits(std::uint32_t* out, int n);

} // namespace by_cuda

constexpr std::uint32_t number_for(std::uint32_t item) { return item * 2654435761U; }
