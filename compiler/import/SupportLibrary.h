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
/// Calls its function of this name, without the prefix.
llvm::CallInst *callSupport(llvm::IRBuilderBase &B, const llvm::Twine &Name,
                            llvm::Type *Result,
                            llvm::ArrayRef<llvm::Value *> Args);

/// Stands in for the C++ library's exceptions, under their own names. To a
/// kernel that catches, it is one more visible module.
llvm::Module &standardExceptions(KernelSource &Source);

/// The library is compiled for the plugin's own processor. Another passes small
/// structs, such as complex numbers, in other pieces. If Call does so, this
/// calls the library's function with the same bytes; otherwise it gives null.
llvm::Value *callWithOtherConvention(Kernel &K, llvm::IRBuilderBase &B,
                                     llvm::CallInst &Call,
                                     llvm::StringRef Name);

} // namespace ferry

#endif
