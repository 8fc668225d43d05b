// The code in stdlib/support, which stands in for the C library.

#ifndef FERRY_IMPORT_SUPPORTLIBRARY_H
#define FERRY_IMPORT_SUPPORTLIBRARY_H

#include "support/Kernel.h"

namespace ferry {

/// The support library (stdlib/support) defines a C library function as this
/// prefix and its name.
inline constexpr llvm::StringLiteral SupportPrefix = "ferry_support_";
bool supportLibraryDefines(Kernel &K, llvm::StringRef Name);

/// Read on first use; the bodies of its functions are read later still.
llvm::Module &supportLibrary(Kernel &K);

} // namespace ferry

#endif
