// From the device's half of a CUDA file, as Clang compiles it for NVIDIA's
// GPUs, to a `cuda_module`.

#ifndef FERRY_CUDA_CUDA_H
#define FERRY_CUDA_CUDA_H

#include "runtime/abi/cuda_module.hpp"
#include "support/Kernel.h"

namespace ferry {

/// Compiles each kernel, and lists what they use. It changes M, and adds to
/// S.Types. Empty after an error.
std::optional<rt::cuda_module> compileCudaModule(Session &S, llvm::Module &M);

/// Links the bitcode of the parts. Null after an error.
std::unique_ptr<llvm::Module>
linkCudaParts(const Session &S, llvm::ArrayRef<rt::cuda_module> Parts,
              llvm::LLVMContext &Context);

} // namespace ferry

#endif
