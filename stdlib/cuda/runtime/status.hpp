// Inside the runtime an error is an exception; each of CUDA's functions turns it into a code.
#pragma once

#include <cuda_runtime_api.h>

#include <ferry/error.hpp>

#include <new>

namespace ferry::detail::cuda {

/// A mistake that CUDA itself would answer with this code. The program is told nothing else.
struct refusal {
  cudaError_t code;
};

inline void require(bool holds, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!holds) throw refusal{otherwise};
}

/// The calling thread's.
cudaError_t& last_error();

/// Prints what only Ferry knows, since many programs look at no code. A kernel's failure stays with its device.
cudaError_t code_for(const error& problem, cudaError_t usual);

/// `usual` is the code for an error of Ferry's that is not a kernel's failure.
cudaError_t guarded(cudaError_t usual, auto action) noexcept {
  try {
    action();
    return cudaSuccess;
  } catch (const refusal& problem) {
    return last_error() = problem.code;
  } catch (const error& problem) {
    return last_error() = code_for(problem, usual);
  } catch (const std::bad_alloc&) {
    return last_error() = cudaErrorMemoryAllocation;
  }
}
cudaError_t guarded(auto action) noexcept { return guarded(cudaErrorLaunchFailure, action); }

} // namespace ferry::detail::cuda
