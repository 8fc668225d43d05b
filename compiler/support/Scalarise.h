// A pass of the pipeline that other passes run too.

#ifndef FERRY_SUPPORT_SCALARISE_H
#define FERRY_SUPPORT_SCALARISE_H

#include "support/Kernel.h"

namespace ferry {

/// Splits values of struct, array and vector type into scalars.
void scalarise(Kernel &K, llvm::Function &F);

} // namespace ferry

#endif
