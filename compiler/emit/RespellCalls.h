// The first step from the portable IR to SPIR-V.

#ifndef FERRY_EMIT_RESPELLCALLS_H
#define FERRY_EMIT_RESPELLCALLS_H

#include "support/Kernel.h"

namespace ferry {

/// Respells the portable IR's calls as the built-in functions that the SPIR-V
/// encoders know.
void respellCalls(llvm::Function &F);

} // namespace ferry

#endif
