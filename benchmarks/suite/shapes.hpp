// The constants that the kernels in groups share with their plain loops.
#pragma once

namespace {
constexpr int filter_taps = 33, histogram_bins = 256, transform_length = 512, gap_penalty = 10;
constexpr float variance_floor = 1e-5F, pi = 3.14159265F;
} // namespace
