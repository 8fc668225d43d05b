// LLVM's own passes, set up for a device.

#ifndef FERRY_SUPPORT_RUNPASSES_H
#define FERRY_SUPPORT_RUNPASSES_H

#include "support/Kernel.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace ferry {

/// Whether optimising it takes a second or more.
bool isHuge(const llvm::Function &F);

using MakePasses =
    llvm::function_ref<llvm::FunctionPassManager(llvm::PassBuilder &)>;
void runPasses(Kernel &K, llvm::Function &F, MakePasses Make);

/// Runs function passes named as for `opt -passes`.
void runPasses(Kernel &K, llvm::Function &F, llvm::StringRef Passes);

/// LLVM's scalarizer, on loads, stores and reductions too.
void splitVectors(Kernel &K, llvm::Function &F);

/// Promotes variables to values and folds constants. It moves no access, and
/// keeps the shape of the control flow.
void tidy(Kernel &K, llvm::Function &F);

} // namespace ferry

#endif
