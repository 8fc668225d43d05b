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

/// Copies the kernel's entry point into K's empty module, and runs every pass,
/// or those up to the first that reports an error.
void runPipeline(Kernel &K);

} // namespace ferry

#endif
