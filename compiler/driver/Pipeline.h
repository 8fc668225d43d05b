#ifndef FERRY_DRIVER_PIPELINE_H
#define FERRY_DRIVER_PIPELINE_H

#include "support/Kernel.h"

namespace ferry {

struct NamedPass {
  llvm::StringLiteral Name;
  void (*Run)(Kernel &);
};

/// The passes that take a kernel from its copied entry point to its images.
llvm::ArrayRef<NamedPass> pipeline();

/// Copies the kernel's entry point into K's empty module, and runs the passes
/// that give the same for all forms with K's shape and indices for each item.
/// All three functions stop at an error, and this one if K must restart.
void runSharedPasses(Kernel &K);
/// Runs the next, which give the same for each `group_failure`.
void runCapturePasses(Kernel &K);
void runLastPasses(Kernel &K);

} // namespace ferry

#endif
