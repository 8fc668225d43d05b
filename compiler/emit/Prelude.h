// The OpenCL C that comes before a kernel's own.

#ifndef FERRY_EMIT_PRELUDE_H
#define FERRY_EMIT_PRELUDE_H

#include "support/Kernel.h"

namespace ferry {

/// The OpenCL C definition of the primitive or atomic operation that Call
/// calls, as a function called Name.
std::string defineInOpenCLC(const llvm::CallInst &Call, llvm::StringRef Name);
/// What those definitions need, and the extensions of Features.
std::string openCLCPrelude(unsigned Features);
std::string openCLCType(llvm::Type *Ty);

/// The statements of an atomic operation, whose arguments are a0, a1 and a2.
std::string atomicBody(const llvm::CallInst &Call, AtomicOperation Op);

} // namespace ferry

#endif
