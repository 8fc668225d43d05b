// Finds functions and variables by name, in the host's module and in those that
// other files share with it.

#ifndef FERRY_IMPORT_GLOBALS_H
#define FERRY_IMPORT_GLOBALS_H

#include "support/Kernel.h"

namespace ferry {

/// The host's global that G stands for; null if the host has none.
llvm::GlobalValue *hostGlobal(const Kernel &K, const llvm::GlobalValue &G);

/// The definition in the host's module or in an imported one; else the host's
/// declaration, if it has one.
llvm::GlobalValue *findGlobal(const Kernel &K, llvm::StringRef Name);

/// The host's module and the imported ones; and if the kernel catches,
/// standardExceptions().
llvm::SmallVector<llvm::Module *> visibleModules(const Kernel &K);

} // namespace ferry

#endif
