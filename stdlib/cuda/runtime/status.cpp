#include "status.hpp"

#include "context.hpp"

#include <ferry/runtime/support/process.hpp>

#include <utility>

namespace ferry::detail::cuda {

cudaError_t& last_error() {
  static thread_local cudaError_t last = cudaSuccess;
  return last;
}

cudaError_t code_for(const error& problem, cudaError_t usual) {
  const std::string_view message = problem.what();
  if (drivers == driver_phase::shut_down) return cudaErrorCudartUnloading;
  report(message);
  // See `describe_failure`.
  if (!contains(message, " of the kernel launched at ")) return usual;
  const cudaError_t code = contains(message, ": assertion failed")     ? cudaErrorAssert
                           : contains(message, ": followed a pointer") ? cudaErrorIllegalAddress
                                                                       : cudaErrorLaunchFailure;
  if (context* own = context_if_open()) own->failure = code;
  return code;
}

} // namespace ferry::detail::cuda

using namespace ferry::detail::cuda;

cudaError_t cudaPeekAtLastError() { return last_error(); }
cudaError_t cudaGetLastError() { return std::exchange(last_error(), cudaSuccess); }

const char* cudaGetErrorName(cudaError_t error) {
#define FERRY_NAME(name, number, text)                                                                                 \
  if (error == (name)) return #name;
  FERRY_CUDA_ERRORS(FERRY_NAME)
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define FERRY_TEXT(name, number, text)                                                                                 \
  if (error == (name)) return text;
  FERRY_CUDA_ERRORS(FERRY_TEXT)
  return "unrecognized error code";
}
