// A parameter that a recursion only ever hands on needs no place in a frame.
// If it is a pointer, it also keeps its origin.

#ifndef FERRY_FLATTEN_STEADYPARAMETERS_H
#define FERRY_FLATTEN_STEADYPARAMETERS_H

#include "support/Kernel.h"

namespace ferry {

/// One parameter of each function, all of which have one value for as long as
/// the outermost call lasts.
using SteadyParameters = llvm::SmallVector<llvm::Argument *, 2>;

/// Functions call each other.
llvm::SmallVector<SteadyParameters>
findSteadyParameters(llvm::ArrayRef<llvm::Function *> Functions);

} // namespace ferry

#endif
