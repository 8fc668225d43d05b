// Copies what a kernel reaches from the host's module to the kernel's own.

#ifndef FERRY_IMPORT_IMPORT_H
#define FERRY_IMPORT_IMPORT_H

#include "support/Kernel.h"

namespace ferry {

/// Starts K's module with the entry point, which takes the closure's address.
void importEntry(Kernel &K);

/// Gives a body, free of the host's residue, to each function that From calls
/// directly or through others, if the host or the support library has one.
void importCallees(Kernel &K, llvm::Function &From);

/// The counterpart of a host constant in K's module.
llvm::Constant *importConstant(Kernel &K, llvm::Constant *HostValue);

} // namespace ferry

#endif
