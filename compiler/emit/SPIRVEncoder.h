#ifndef FERRY_EMIT_SPIRVENCODER_H
#define FERRY_EMIT_SPIRVENCODER_H

#include "llvm/IR/Module.h"

namespace ferry {

/// Gives M as SPIR-V of a version such as "1.0". If that fails in any way,
/// returns nothing and says why in Problem. The build chooses between
/// WithTarget.cpp and WithTranslator.cpp.
std::string encodeSPIRV(llvm::Module &M, llvm::StringRef Version,
                        std::string &Problem);

} // namespace ferry

#endif
