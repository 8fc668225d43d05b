// Checks a loop's accesses through stored pointers once, before the loop.

#ifndef FERRY_CAPTURE_HOISTBOUNDS_H
#define FERRY_CAPTURE_HOISTBOUNDS_H

#include "support/Kernel.h"

namespace ferry {

/// Each of Checks is an `icmp ult Offset, Limit`, whose one user is a branch
/// that fails with Message unless it holds.
void hoistBounds(Kernel &K, llvm::Function &F,
                 llvm::ArrayRef<llvm::ICmpInst *> Checks,
                 llvm::StringRef Message);

} // namespace ferry

#endif
