// The work of benchmark-stdpar, for both sides.
#pragma once

#include "baselines.hpp"

enum class standard_algorithm : unsigned char {
  sort,
  nth_element,
  reduce,
  inclusive_scan,
  exclusive_scan,
  copy_if,
  partition,
  find,
  // These take sorted inputs.
  unique,
  merge,
  set_intersection,
};

/// No input has it, so a search for it reads them whole.
inline constexpr by_cuda::word absent_word = ~by_cuda::word{0};

namespace by_cuda {
/// Runs Thrust's algorithm on `size` elements of `a`, and of `b` if it takes two ranges. Returns its sum or count.
std::size_t run_thrust(standard_algorithm which, word* a, const word* b, word* out, int size);
} // namespace by_cuda
