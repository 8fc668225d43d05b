// Compiles a kernel as often as it takes to leave out the guesses that would
// break it; see support/Guesses.h.

#ifndef FERRY_DRIVER_ATTEMPTS_H
#define FERRY_DRIVER_ATTEMPTS_H

#include "support/Kernel.h"

namespace ferry {

/// Makes a new description of one and the same launch.
using MakeSource = llvm::function_ref<KernelSource()>;

/// Compiles the kernel and embeds it in the host's module. Returns the address
/// of its `kernel_image`, or null if it has reported an error.
llvm::Constant *compileAndEmbed(MakeSource Make);

} // namespace ferry

#endif
