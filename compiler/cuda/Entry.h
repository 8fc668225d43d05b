#ifndef FERRY_CUDA_ENTRY_H
#define FERRY_CUDA_ENTRY_H

#include "runtime/abi/cuda_module.hpp"
#include "support/Kernel.h"

namespace ferry {

/// A kernel as the pipeline takes it.
struct CudaEntry {
  /// Takes a closure, which has a `cuda_closure_head` and then the arguments.
  llvm::Function *Wrapper;
  TypeId ClosureType;
  std::vector<rt::byte_span> Parameters;
  bool IsCooperative;
};

CudaEntry makeEntry(llvm::Function &Kernel, TypeMap &Types);

/// Tells Types about the variable called SharedMemoryName.
TypeId describeSharedMemory(TypeMap &Types);

} // namespace ferry

#endif
