#ifndef FERRY_CUDA_RETARGET_H
#define FERRY_CUDA_RETARGET_H

#include "runtime/abi/cuda_module.hpp"
#include "support/Kernel.h"

namespace ferry {

/// The variables that stand for the runtime's own objects. The headers declare
/// the last two.
inline constexpr llvm::StringLiteral SharedMemoryName = "ferry.cuda.shared",
                                     SharedExtentName = "ferry.cuda.extent",
                                     GridName = "ferry.cuda.grid",
                                     HeapName = "ferry.cuda.heap";
/// The section that `__managed__` puts a variable in.
inline constexpr llvm::StringLiteral ManagedSection = "ferry.managed";

/// The `__global__` functions.
llvm::SmallVector<llvm::Function *> findCudaKernels(llvm::Module &M);

/// Makes M look like a host's module that calls Ferry's primitives. Only the
/// static `__shared__` variables keep an address space.
void retarget(llvm::Module &M);

} // namespace ferry

#endif
