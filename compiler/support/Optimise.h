// LLVM's own passes, set up for a device.

#ifndef FERRY_SUPPORT_OPTIMISE_H
#define FERRY_SUPPORT_OPTIMISE_H

#include "support/Kernel.h"

namespace ferry {

/// Runs function passes named as for `opt -passes`.
void runPasses(Kernel &K, llvm::Function &F, llvm::StringRef Passes);

/// LLVM's scalarizer, on loads, stores and reductions too.
void splitVectors(Kernel &K);

/// Promotes variables to values and folds constants. It moves no access, and
/// keeps the shape of the control flow.
void tidy(Kernel &K, llvm::Function &F);

/// LLVM's scalar optimisations, on the entry point.
void optimise(Kernel &K);

/// Whether two pointers with address spaces can reach the same bytes, as far as
/// their spaces and the objects that they derive from tell.
bool mayOverlap(const Kernel &K, const llvm::Value *A, const llvm::Value *B);

/// Whether Pointer leads to a capture that nothing writes during the launch.
bool isNeverWritten(const Kernel &K, const llvm::Value *Pointer);

} // namespace ferry

#endif
