// Copies what a kernel reaches from the host's module to the kernel's own.

#ifndef FERRY_OUTLINE_IMPORT_H
#define FERRY_OUTLINE_IMPORT_H

#include "support/Kernel.h"

namespace ferry {

/// Starts K's module with the entry point, which takes the closure's address.
void importEntry(Kernel &K);

/// Gives a body, free of the host's residue, to each function that From calls
/// directly or through others, if the host or the support library has one.
void importCallees(Kernel &K, llvm::Function &From);

/// The counterpart of a host constant in K's module.
llvm::Constant *importConstant(Kernel &K, llvm::Constant *HostValue);

/// The host's global that G stands for; null if the host has none.
llvm::GlobalValue *hostGlobal(const Kernel &K, const llvm::GlobalValue &G);

/// The definition in the host's module or in an imported one; else the host's
/// declaration, if it has one.
llvm::GlobalValue *findGlobal(const Kernel &K, llvm::StringRef Name);

/// The host's module and the imported ones.
llvm::SmallVector<llvm::Module *> visibleModules(const Kernel &K);

/// The support library (stdlib/support) defines a C library function as this
/// prefix and its name.
inline constexpr llvm::StringLiteral SupportPrefix = "ferry_support_";
bool supportLibraryDefines(Kernel &K, llvm::StringRef Name);

} // namespace ferry

#endif
