// NVIDIA's `sin` and `cos` of one angle do not share their work. A kernel that
// uses both gets Ferry's own on that driver, which do.

#ifndef FERRY_EMIT_SINES_H
#define FERRY_EMIT_SINES_H

#include "support/Kernel.h"

#include "llvm/Analysis/LoopInfo.h"

namespace ferry {

bool isOwnSine(const llvm::CallInst &Call);

/// Name is `sin` or `cos`. The body's argument is a0.
std::string ownSineBody(llvm::StringRef Name);
/// The definition that the body calls for a large angle.
std::string driversSine(llvm::StringRef Name);

/// The driver unrolls a short loop over its own functions, and so finds
/// constants in the angles. Over Ferry's, it has to be asked.
bool isShortLoopOverSines(llvm::Loop &L, llvm::DominatorTree &Dominators,
                          llvm::LoopInfo &Loops);

} // namespace ferry

#endif
