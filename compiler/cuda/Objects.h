#ifndef FERRY_CUDA_OBJECTS_H
#define FERRY_CUDA_OBJECTS_H

#include "runtime/abi/cuda_module.hpp"
#include "support/Kernel.h"

namespace ferry {

/// The variables, constants and functions whose addresses the runtime supplies.
class ObjectList {
public:
  /// Adds G if it is new, with all that its initial value points to.
  uint32_t indexOf(llvm::GlobalValue &G);

  std::vector<rt::cuda_object> Objects;
  /// Variables that the module only declares.
  std::vector<std::string> Undefined;

private:
  void write(llvm::Constant &Value, uint64_t Offset, const llvm::DataLayout &DL,
             rt::cuda_object &Into);

  llvm::DenseMap<const llvm::GlobalValue *, uint32_t> Indices;
};

} // namespace ferry

#endif
