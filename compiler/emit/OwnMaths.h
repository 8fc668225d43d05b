// Functions that Ferry has its own code for on NVIDIA's driver. In 580, `sin`
// and `cos` of one `float` do not share their work, those of a `double` branch
// between two polynomials, and `pow` of a `float` spends much of its time on
// special cases. Rare arguments still go to the driver.

#ifndef FERRY_EMIT_OWNMATHS_H
#define FERRY_EMIT_OWNMATHS_H

#include "support/Kernel.h"

#include "llvm/Analysis/LoopInfo.h"

namespace ferry {

bool hasOwnBody(const llvm::CallInst &Call);

/// The body's arguments are a0 and a1.
std::string ownBody(const llvm::CallInst &Call);
/// The definition that the body calls for rare arguments.
std::string driversFunction(const llvm::CallInst &Call);

/// The driver unrolls a short loop over its own functions, and so finds
/// constants in the angles. Over Ferry's, it has to be asked.
bool isShortLoopOverOwnMaths(const llvm::Loop &L);

} // namespace ferry

#endif
