// Finds the functions that an indirect call may reach, by their type alone.

#ifndef FERRY_FLATTEN_CALLTARGETS_H
#define FERRY_FLATTEN_CALLTARGETS_H

#include "support/Kernel.h"

namespace ferry {

/// How an indirect call names its target.
struct TargetKey {
  /// The function's address; for a virtual call, the vtable pointer.
  llvm::Value *Address = nullptr;
  /// A virtual call's offset in the vtable, as an i64; otherwise null.
  llvm::Value *Slot = nullptr;
};

struct CallTarget {
  TargetKey Key; ///< Constants of the kernel's module.
  /// The host's name for the function.
  std::string Symbol;
  llvm::Function *Callee;
};

TargetKey keyOf(llvm::CallInst &Call);
llvm::SmallVector<CallTarget> findTargets(Kernel &K, llvm::CallInst &Call,
                                          TargetKey Key);

} // namespace ferry

#endif
