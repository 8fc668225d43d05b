#ifndef FERRY_DRIVER_ADDRUNTIME_H
#define FERRY_DRIVER_ADDRUNTIME_H

#include "support/Session.h"

#include "llvm/IR/Module.h"

namespace ferry {

/// Gives M the functions of the runtime that it calls, as compiling the
/// runtime's headers would, but from bitcode that is already optimised.
void addRuntime(const Session &S, llvm::Module &M);

} // namespace ferry

#endif
