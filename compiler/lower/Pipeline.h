#ifndef FERRY_LOWER_PIPELINE_H
#define FERRY_LOWER_PIPELINE_H

#include "support/Kernel.h"

namespace ferry {

struct NamedPass {
  llvm::StringLiteral Name;
  void (*Run)(Kernel &);
};

/// The passes that take a kernel from its copied entry point to its images.
llvm::ArrayRef<NamedPass> pipeline();

/// Compiles every form of a kernel, in the order in which a launch tries them.
/// Sets Source.Failed if it reports an error.
std::vector<rt::form> compileKernel(KernelSource &Source);

} // namespace ferry

#endif
