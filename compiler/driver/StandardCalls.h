// A standard call is a call of one of the standard's algorithms with a parallel
// policy. Its kernels may decline: where another kernel has an error, the call
// gets a warning, and runs on the host.

#ifndef FERRY_DRIVER_STANDARDCALLS_H
#define FERRY_DRIVER_STANDARDCALLS_H

#include "driver/Attempts.h"

namespace ferry {

/// By their calls of DescribeName.
using CompiledKernels = llvm::MapVector<llvm::CallBase *, CompiledKernel>;

class StandardCalls {
public:
  StandardCalls(const Session &S, llvm::Module &M);

  /// Whether only standard calls launch the kernel.
  bool mayDecline(llvm::CallBase &Describe) const;

  /// Reports the calls that decline, and gives each call its `call_image`.
  void finish(const CompiledKernels &Kernels);

private:
  struct Call {
    llvm::CallBase *Describe;
    llvm::SmallVector<llvm::CallBase *> Kernels{};
  };

  void report(const Call &C, llvm::ArrayRef<Remark> Why) const;
  llvm::Constant *makeImage(const Call &C, const CompiledKernels &Kernels);

  const Session &S;
  llvm::Module &M;
  std::vector<Call> Calls;
  /// The functions that run the calls on a device.
  llvm::SmallPtrSet<llvm::Function *, 16> Roots;
  llvm::SetVector<llvm::CallBase *> AllKernels;
};

} // namespace ferry

#endif
