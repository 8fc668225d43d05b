#ifndef FERRY_EMIT_OPERANDS_H
#define FERRY_EMIT_OPERANDS_H

#include "support/Kernel.h"

namespace ferry {

using InstructionSet = llvm::DenseSet<const llvm::Instruction *>;

/// The instructions that the OpenCL C spells out where they are used, with no
/// variable of their own.
InstructionSet findInlineOperands(Kernel &K);

} // namespace ferry

#endif
