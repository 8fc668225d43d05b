// Shortens the host's compile of a file that has the runtime from its headers.

#ifndef FERRY_DRIVER_RUNTIMEFROMHEADERS_H
#define FERRY_DRIVER_RUNTIMEFROMHEADERS_H

#include "llvm/IR/PassManager.h"

namespace ferry {

/// For the start of the host's optimiser.
void addEarlyShortcuts(llvm::ModulePassManager &Passes);
/// For its end.
void addLateShortcuts(llvm::ModulePassManager &Passes);

} // namespace ferry

#endif
