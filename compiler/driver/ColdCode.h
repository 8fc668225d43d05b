#ifndef FERRY_DRIVER_COLDCODE_H
#define FERRY_DRIVER_COLDCODE_H

#include "llvm/IR/Module.h"

namespace ferry {

/// The runtime takes longer to compile than the rest of a small program, and
/// half of it seldom runs. This spares the runtime's cold functions, and all
/// that only they call, any further optimisation. Their machine code is then
/// made the quick way.
void hurryColdCode(llvm::Module &M);

} // namespace ferry

#endif
