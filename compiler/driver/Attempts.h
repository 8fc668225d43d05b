// Compiles a kernel as often as it takes to leave out the guesses that would
// break it; see support/Guesses.h.

#ifndef FERRY_DRIVER_ATTEMPTS_H
#define FERRY_DRIVER_ATTEMPTS_H

#include "support/Kernel.h"

namespace ferry {

/// What became of one kernel.
struct CompiledKernel {
  llvm::Constant *Image = nullptr; ///< Null if it did not compile.
  /// See the same members of KernelSource.
  std::vector<Remark> Declined{};
  bool UpdatesSharedVariable = false;
  bool HasIndirectCalls = false;
};

/// Makes a new description of one and the same launch.
using MakeSource = llvm::function_ref<KernelSource()>;

/// Compiles the kernel and embeds it in the host's module. Without an image, it
/// has reported an error or declined.
CompiledKernel compileAndEmbed(MakeSource Make);

} // namespace ferry

#endif
